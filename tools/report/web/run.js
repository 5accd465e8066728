// The sections of one run. `run` is its report.json.

function inputName(run, ...flags) {
  const paths = flags.map(flag => run.inputs[flag]).find(Boolean) ?? "";
  return paths.split(" ").map(path => path.replace(/\/+$/, "").replace(/.*\//, "")).join(" ");
}

function titleOf(run) {
  const work = inputName(run, "-w", "--workload", "-f", "--flows", "--trace-path", "--cdf") ||
               {job: "Run", bench: "Benchmark", flows: "Flows"}[run.kind];
  const fabric = inputName(run, "-n", "--topology");
  return fabric ? `${work} on ${fabric}` : work;
}

function visibleParts(parts) {
  const total = sum(parts.map(([, us]) => us));
  return new Map(parts.filter(([, us]) => us > total / 1000));
}

/** The last GPU's time as a map from part to microseconds. Rare groups count together. */
function timeParts({time}) {
  const groups = time.exposed.filter(group => group.us > 0).sort((a, b) => b.us - a.us).slice(0, 6);
  const rest = time.exposed_us - sum(groups.map(group => group.us));
  const parts = [["compute", time.compute_us],
                 ...groups.map(({group, us}) => [`exposed ${group}`, us]),
                 ["other exposed", rest],
                 ["pipeline bubble", time.bubble_us],
                 ["late start", time.late_us]];
  return visibleParts(parts);
}

/** A bar for each map of parts. With one bar, the legend gives the shares. */
function partsChart(description, labels, partMaps, colours = {}) {
  const known = ["exposed TP", "exposed DP", "exposed EP", "exposed PP", "pipeline bubble"];
  const names = distinct(partMaps.flatMap(parts => [...parts.keys()]));
  const order = distinct([...known, ...names.filter(name => name !== "compute")]);
  const colourOf = name => colours[name] ??
    (name === "compute" ? themeValue("neutral") : seriesColour(order.indexOf(name)));
  const shareOf = name => formatShare(partMaps[0].get(name) / sum([...partMaps[0].values()]));
  const series = names.map(name => ({
    label: partMaps.length === 1 ? `${name} ${shareOf(name)}` : name,
    colour: colourOf(name),
    data: partMaps.map(parts => parts.get(name) ?? 0),
  }));
  return barChart(description, labels, series, formatTime, {stacked: true});
}

function figuresSection(run) {
  const {time, flows, network} = run;
  const jobName = run.jobs?.length > 1 ? "until the last job ended"
    : run.iterations > 1 ? `for ${run.iterations} iterations` : "iteration time";
  const totalName = {job: jobName, bench: "simulated time", flows: "first to last flow"};
  const isJob = run.kind === "job" && time.total_us > 0;
  const figures = [
    [formatTime(time.total_us), run.obstacles.length > 0 ? "until it stopped" : totalName[run.kind]],
    run.ranks > 0 && [run.ranks.toLocaleString("en"), "GPUs"],
    isJob && [formatShare(time.exposed_us / time.total_us), "exposed communication"],
    flows && [flows.finished.toLocaleString("en"), "flows finished"],
    flows?.finished > 0 && [formatRatio(flows.p99_slowdown), "p99 slowdown"],
    network && [formatBytes(network.max_queue_bytes), "longest queue"],
    network && [formatCount(network.ecn_marks), "ECN marks"],
    network && [formatCount(network.pfc_pauses), "PFC pauses"],
    network && [formatCount(network.drops), "drops"],
  ];
  return element("section", {class: "figures"}, figures.filter(Boolean).map(([value, name]) =>
    element("div", {}, element("b", {}, value), element("span", {class: "note"}, name))));
}

function costOf(cause, run) {
  if (cause.kind === "none") return element("div", {class: "cost none"}, "✓ no limit");
  const time = run.kind === "flows" ? "" : ` · ${formatTime(cause.cost_us)}`;
  return element("div", {class: cause.kind === "bandwidth" ? "cost verdict" : "cost"},
                 element("b", {}, formatShare(cause.share)), time,
                 element("div", {class: "meter"},
                         element("div", {style: `width: ${100 * cause.share}%`})));
}

function causesSection(run) {
  if (run.causes.length === 0) {
    return section("What held it back",
                   "These results hold no critical path, so no cause can be given. A simulated " +
                   "run records one in report.json.");
  }
  const whole = run.kind === "flows" ? "the longest flows' completion times" : "the critical path";
  return section("What held it back", `Ranked by their share of ${whole}.`,
                 element("ol", {class: "causes"}, run.causes.map(cause =>
                   element("li", {}, costOf(cause, run), element("span", {}, cause.sentence)))));
}

function timeSection(run) {
  const {path} = run.time;
  const hasUnsimulated = run.time.exposed.some(({group}) => group === "unsimulated");
  const idle = hasUnsimulated ? "unsimulated communication and delays" : "delays";
  const pathParts = visibleParts([["compute", path.compute_us],
                                  ["uncontended collectives", path.uncontended_us],
                                  ["excess", path.excess_us], [idle, path.idle_us]]);
  const colours = {"uncontended collectives": seriesColour(2), excess: themeValue("bad"),
                   [idle]: seriesColour(7)};
  return section("Where the time went", "", columns(
    captioned("On the last GPU to finish", partsChart("Time of the last GPU", [""], [timeParts(run)])),
    pathParts.size > 0 && captioned("Along the critical path, across GPUs",
                                    partsChart("The critical path", [""], [pathParts], colours))));
}

function jobsSection(jobs) {
  return section("Jobs", "The times above are those of the job that ended last.", table(jobs, [
    ["Job", job => `${jobs.indexOf(job)} (${job.name})`],
    ["GPUs", job => String(job.gpus), true],
    ["Start", job => formatTime(job.start_us), true],
    ["Time", job => formatTime(job.time_us), true],
    ["Against running alone", job => (job.slowdown > 0 ? formatRatio(job.slowdown) : "–"), true],
  ]));
}

const busGbs = (row, us) => row.bytes * row.bus_factor / us / 1000;

/** Bus bandwidth by size: a line for each collective, and if asked a dashed one for its ideal. */
function bandwidthSeries(run, prefix, withIdeal) {
  const rows = run.collectives.rows.filter(row => row.bytes > 0 && row.mean_us > 0);
  return distinct(rows.map(row => row.label)).flatMap((label, index) => {
    const own = rows.filter(row => row.label === label).sort((a, b) => a.bytes - b.bytes);
    const points = key =>
      own.filter(row => row[key] > 0).map(row => ({x: row.bytes, y: busGbs(row, row[key])}));
    const measured = {label: prefix + label, data: points("mean_us"), pointRadius: 3};
    if (!withIdeal || points("ideal_us").length === 0) return [measured];
    const colour = seriesColour(index);
    return [{...measured, colour},
            {label: `${label}, uncontended`, data: points("ideal_us"), colour, borderDash: [5, 4],
             backgroundColor: "transparent"}];
  });
}

function bandwidthChart(series) {
  const sizes = series.flatMap(each => each.data.map(point => point.x));
  return lineChart("Bus bandwidth by size", 300, series, {
    x: wideAxis("size", formatBytes, sizes),
    y: axis("bus bandwidth", gbs => `${Number(gbs.toPrecision(4))} GB/s`, {min: 0}),
  });
}

function collectivesChart(rows) {
  const series = [["uncontended", "ideal_us", themeValue("neutral")],
                  ["mean", "mean_us", seriesColour(0)], ["slowest", "slowest_us", seriesColour(1)]];
  const known = rows.filter(row => row.ideal_us > 0).slice(0, 8);
  return known.length > 0 && barChart(
    "Collectives against their uncontended time",
    known.map(row => `${row.label}, ${formatBytes(row.bytes)}`),
    series.map(([label, key, colour]) =>
      ({label, colour, data: known.map(row => row[key] / row.ideal_us)})),
    formatRatio, {title: "time over uncontended time"});
}

function collectivesSection(run) {
  const {rows, kinds} = run.collectives;
  const orDash = (value, format) => (value > 0 ? format(value) : "–");
  return section(
    "Collectives",
    "A run is one group's, from the entry of its last rank to the exit of its last." +
      (kinds > rows.length ? ` These are the ${rows.length} that matter most, of ${kinds}.` : ""),
    run.kind === "bench" ? bandwidthChart(bandwidthSeries(run, "", true)) : collectivesChart(rows),
    table(rows, [
      ["Collective", row => row.label],
      ["First named", row => row.name],
      ["Algorithm", row => row.algorithm],
      ["Ranks", row => String(row.ranks), true],
      ["Size", row => formatBytes(row.bytes), true],
      ["Runs", row => row.runs.toLocaleString("en"), true],
      ["Uncontended", row => orDash(row.ideal_us, formatTime), true],
      ["Mean", row => formatTime(row.mean_us), true],
      ["Slowest", row => formatTime(row.slowest_us), true],
      ["Bus GB/s", row => orDash(row.mean_us && busGbs(row, row.mean_us), gbs => gbs.toFixed(1)), true],
      ["On critical path", row => orDash(row.on_path_us, formatTime), true],
    ]));
}

function slowdownBySizeChart(rows) {
  const series = ["p50", "p95", "p99"].map(key =>
    ({label: key, data: rows.map(row => ({x: row.bytes, y: row[key]})), pointRadius: 3}));
  return lineChart("Slowdown by flow size", 250, series, {
    x: wideAxis("flow size", formatBytes, rows.map(row => row.bytes)),
    y: wideAxis("slowdown", formatRatio, rows.flatMap(row => [row.p50, row.p99])),
  });
}

function slowdownSection({slowdowns, flows}) {
  const charts = [
    slowdowns.length > 0 && captioned("Collectives, each on its slowest group",
                                      slowdownChart("collectives", [{label: "share", data: slowdowns}])),
    flows?.finished > 0 && captioned("Flows", slowdownChart("flows", [{label: "share", data: flows.slowdowns}])),
    flows?.by_size.length > 1 && captioned("Flows by size", slowdownBySizeChart(flows.by_size)),
  ].filter(Boolean);
  return charts.length > 0 && section("Slowdown", "", columns(charts));
}

/** A map from each flag and key to its value. */
function settingsOf(run) {
  const flags = Object.entries(run.inputs).map(([flag, value]) => [flag, value || "given"]);
  return new Map([["--model", run.model], ["--backend", run.backend], ["--seed", String(run.seed)],
                  ...flags, ...Object.entries(run.settings), ["version", run.version]]);
}

function folded(title, ...children) {
  return element("section", {}, element("details", {}, element("summary", {}, title), children));
}

function runSections(run) {
  const list = lines => element("ul", {}, lines.map(line => element("li", {}, line)));
  return [
    run.obstacles.length > 0 && element("section", {class: "alarm"},
                                        element("h2", {}, "The run did not finish"), list(run.obstacles)),
    run.approximate && note("This run was fast-forwarded, so its results are approximate."),
    figuresSection(run),
    causesSection(run),
    run.kind === "job" && timeSection(run),
    run.jobs?.length > 1 && jobsSection(run.jobs),
    run.collectives.rows.length > 0 && collectivesSection(run),
    run.network && networkSections(run.network),
    slowdownSection(run),
    run.is_abridged && note("To keep this page small, more is only in the run's own report."),
    run.warnings.length > 0 && folded(`Warnings (${run.warnings.length})`, list(run.warnings)),
    folded("Settings", table([...settingsOf(run)], [["Setting", ([key]) => key],
                                                    ["Value", ([, value]) => value]])),
  ];
}

