// The charts, on Chart.js. A series is {label, data, colour}.

function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function seriesColour(index) {
  const colours = themeValue("series").split(" ");
  return colours[index % colours.length];
}

/** Charts wait here until their canvases are in the page and have a size. */
const undrawnCharts = [];

function drawCharts() {
  for (const each of Object.values(Chart.instances)) {
    if (!each.canvas.isConnected) each.destroy();
  }
  Chart.defaults.animation = false;
  Chart.defaults.maintainAspectRatio = false;
  Chart.defaults.color = themeValue("faint");
  Chart.defaults.borderColor = themeValue("rule");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.plugins.legend.position = "bottom";
  Chart.defaults.plugins.legend.labels.boxWidth = 12;
  for (const [canvas, config] of undrawnCharts.splice(0)) new Chart(canvas, config);
}

function chart(description, height, config) {
  const canvas = element("canvas", {role: "img", "aria-label": description});
  undrawnCharts.push([canvas, config]);
  return element("div", {class: "chart", style: `height: ${height}px`}, canvas);
}

function axis(title, format, options = {}) {
  return {
    type: "linear",
    title: {display: Boolean(title), text: title},
    ticks: {callback: value => format(value), maxTicksLimit: 8, maxRotation: 0, includeBounds: false},
    ...options,
  };
}

/** Logarithmic over a wide range, where it marks only powers of ten, or 1, 2 and 5 times them. */
function wideAxis(title, format, values) {
  const range = Math.max(...values) / Math.min(...values);
  if (!(range > 20 && Number.isFinite(range))) return axis(title, format);
  const marked = range > 1000 ? /^1e/ : /^[125]e/;
  const afterBuildTicks = scale => {
    scale.ticks = scale.ticks.filter(tick => marked.test(tick.value.toExponential()));
  };
  return axis(title, format, {type: "logarithmic", afterBuildTicks});
}

function datasetsOf(series, options) {
  return series.map(({label, colour, ...rest}, index) => ({
    label: shorten(label),
    backgroundColor: colour ?? seriesColour(index),
    borderColor: colour ?? seriesColour(index),
    ...options,
    ...rest,
  }));
}

/** Horizontal bars: a row for each label, with the series side by side or stacked. */
function barChart(description, labels, series, format, {stacked = false, title = ""} = {}) {
  const rowHeight = stacked || series.length === 1 ? 34 : 10 * series.length + 12;
  const tooltip = {callbacks: {label: item => `${item.dataset.label}: ${format(item.raw)}`}};
  return chart(description, (stacked ? 92 : 72) + (title ? 20 : 0) + rowHeight * labels.length, {
    type: "bar",
    data: {labels: labels.map(shorten), datasets: datasetsOf(series, {maxBarThickness: 26})},
    options: {
      indexAxis: "y",
      scales: {x: axis(title, format, {stacked}), y: {stacked, grid: {display: false}}},
      plugins: {tooltip, legend: {display: series.length > 1 || stacked}},
    },
  });
}

/** Lines through points {x, y}. `scales` has the axes x and y, and any that a series names. */
function lineChart(description, height, series, scales) {
  const formatted = (id, value) => scales[id].ticks?.callback?.(value) ?? value;
  const callbacks = {
    title: ([item]) => formatted("x", item.raw.x),
    label: ({dataset, raw}) => `${dataset.label}: ${formatted(dataset.yAxisID ?? "y", raw.y)}`,
  };
  return chart(description, height, {
    type: "line",
    data: {datasets: datasetsOf(series, {borderWidth: 2, pointRadius: 0})},
    options: {
      scales,
      interaction: {mode: "nearest", intersect: false},
      plugins: {tooltip: {callbacks}, legend: {display: series.length > 1}},
    },
  });
}

/** Cumulative distributions, from series of evenly spaced quantiles. */
function slowdownChart(what, series) {
  const points = quantiles => quantiles.map((x, i) => ({x, y: i / (quantiles.length - 1)}));
  const values = series.flatMap(each => each.data);
  const x = {...wideAxis("time over uncontended time", formatRatio, values), suggestedMax: 1.1};
  return lineChart(`Slowdown of ${what}`, 250,
                   series.map(each => ({...each, data: points(each.data)})),
                   {x, y: axis(`${what} at or below`, formatShare, {min: 0, max: 1})});
}

