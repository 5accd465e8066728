// The network's sections: its tiers, its drawing, and its worst ports over time.

function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function heatColour(share) {
  const stops = themeValue("heat").split(" ");
  const channels = stop => [1, 3, 5].map(at => parseInt(stop.slice(at, at + 2), 16));
  const place = Math.min(share, 0.9999) * (stops.length - 1);
  const [from, to] = [0, 1].map(next => channels(stops[Math.floor(place) + next]));
  return `rgb(${from.map((value, i) => Math.round(value + (to[i] - value) * (place % 1)))})`;
}

function drawEdges(edges, valueOf, most) {
  // Crowds fade, so that their pattern shows and the hottest links stand out.
  const weight = Math.min(1, 11 / Math.sqrt(edges.length));
  const colours = Array.from({length: 33}, (_, step) => heatColour(step / 32));
  return edges.slice().sort((a, b) => valueOf(a) - valueOf(b)).map(edge => {
    const share = most > 0 ? valueOf(edge) / most : 0;
    const text = `${edge.links > 1 ? `${edge.links} links; the busiest, ` : ""}${edge.busiest}: ` +
                 `busy ${formatShare(edge.load)}, longest queue ${formatBytes(edge.queueBytes)}`;
    return svgElement("path", {
      d: edge.path,
      stroke: valueOf(edge) > 0 ? colours[Math.round(32 * share)] : themeValue("rule"),
      "stroke-width": 0.5 + weight * (0.5 + share),
      "stroke-opacity": weight + (1 - weight) * share ** 4,
    }, svgElement("title", {}, text));
  });
}

function drawBox([x, y, width, height, name, id, isGpu]) {
  const shape = {x: x - width / 2, y: y - height / 2, width, height, rx: 2};
  const box = svgElement("rect", {...shape, class: isGpu ? "gpu" : "switch"},
                         svgElement("title", {}, name));
  const idFits = id !== "" && 5.6 * id.length <= width;
  return [box, idFits && svgElement("text", {x, y: y + 3.5, class: "id"}, id)];
}

function drawRowLabel({y, label, note: aside}) {
  return [svgElement("text", {x: 0, y: y + 4}, label),
          svgElement("text", {x: 0, y: y + 17, class: "aside"}, aside)];
}

function fabricSection(drawing) {
  const edges = (drawing.edges ?? []).map(([path, links, busiest, load, queueBytes, isBlamed]) =>
    ({path, links, busiest, load, queueBytes, isBlamed}));
  const views = [["utilisation", edge => edge.load, formatShare],
                 ["longest queue", edge => edge.queueBytes, formatBytes]];
  const lines = svgElement("g", {});
  const top = element("span", {});
  const select = chooser(views.map(([name]) => name), index => {
    const [, valueOf, format] = views[index];
    const most = edges.reduce((high, edge) => Math.max(high, valueOf(edge)), 0);
    lines.replaceChildren();
    fill(lines, {}, drawEdges(edges, valueOf, most));
    top.textContent = format(most);
  });
  const blamed = edges.filter(edge => edge.isBlamed);
  const ramp = `background: linear-gradient(to right, ${themeValue("heat").split(" ")})`;
  return section(
    "The fabric",
    "A line shows the worst of the links that it stands for." +
      (blamed.length > 0 ? " Dashes mark those that a cause names." : ""),
    element("div", {class: "legend note"}, element("label", {}, "Colour by ", select), "0",
            element("div", {class: "ramp", style: ramp}), top),
    svgElement("svg", {class: "fabric", viewBox: `0 0 ${drawing.width} ${drawing.height + 6}`},
               lines, blamed.map(edge => svgElement("path", {d: edge.path, class: "blamed"})),
               drawing.boxes.map(drawBox), drawing.rows.map(drawRowLabel)));
}

function tiersSection(tiers, markup) {
  return section(
    "Links by tier",
    "Utilisation is over the whole run. A busiest link far above the mean shows uneven load.",
    chart(markup),
    table(tiers, [
      ["Tier", tier => tier.name],
      ["Links", tier => tier.links.toLocaleString("en"), true],
      ["Mean", tier => formatShare(tier.mean), true],
      ["Busiest", tier => formatShare(tier.most), true],
      ["Longest queue", tier => formatBytes(tier.max_queue_bytes), true],
      ["ECN marks", tier => formatCount(tier.ecn_marks), true],
      ["Paused", tier => formatTime(tier.pause_us), true],
      ["Drops", tier => formatCount(tier.drops), true],
    ]));
}

function portCharts(port, markups) {
  const flows = Math.max(...port.spans.map(span => span.flows));
  const facts = [flows > 0 && `up to ${flows} flow${flows > 1 ? "s" : ""}`,
                 port.ecn_marks > 0 && `${formatCount(port.ecn_marks)} ECN marks`,
                 port.pause_us > 0 && `paused ${formatTime(port.pause_us)}`,
                 port.drops > 0 && `${formatCount(port.drops)} drops`];
  return captioned(port.name, note(facts.filter(Boolean).join(" · ")), markups.map(chart));
}

function networkSections({tiers, drawing, ports}, charts) {
  return [tiersSection(tiers, charts.tiers), drawing && fabricSection(drawing),
          ports.length > 0 && section(
            "The worst ports",
            "The peak of each stretch in which more than 8 frames waited, and PFC pauses.",
            columns(ports.map((port, index) => portCharts(port, charts.ports[index]))))];
}

