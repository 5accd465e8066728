// Elements and numbers. Strings enter the page as text nodes or attributes' values, never
// as markup, which is what keeps the names from users' files harmless.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function note(text) {
  return element("p", {class: "note"}, text);
}

function section(title, lead, ...children) {
  return element("section", {}, element("h2", {}, title), lead && note(lead), children);
}

function columns(...children) {
  return element("div", {class: "columns"}, children);
}

function captioned(title, ...children) {
  return element("div", {}, element("h3", {}, title), children);
}

/** A column is [heading, the cell of a row, whether it holds numbers]. */
function table(rows, tableColumns) {
  const cell = (tag, [, , isNumber], content) =>
    element(tag, isNumber ? {class: "number"} : {}, content);
  const line = row => element("tr", {}, tableColumns.map(each => cell("td", each, each[1](row))));
  const head = element("tr", {}, tableColumns.map(each => cell("th", each, each[0])));
  return element("div", {class: "scroll"}, element("table", {}, head, rows.map(line)));
}

/** Calls `onChoice` with the index of a label: at once with the first, and at each change. */
function chooser(labels, onChoice) {
  const select = element("select", {}, labels.map(label => element("option", {}, label)));
  select.addEventListener("change", () => onChoice(select.selectedIndex));
  onChoice(0);
  return select;
}

function scaled(value, units) {
  let step = 0;
  for (; Math.abs(value) >= 999.95 && step + 1 < units.length; ++step) value /= 1000;
  return `${Number(value.toPrecision(4))} ${units[step]}`.trim();
}

const formatTime = us => (us === 0 ? "0" : scaled(us * 1000, ["ns", "µs", "ms", "s"]));
const formatBytes = bytes => (bytes === 0 ? "0" : scaled(bytes, ["B", "kB", "MB", "GB", "TB"]));
const formatCount = count => scaled(count, ["", "k", "M", "G"]);
const formatShare = share => `${Number((100 * share).toFixed(share < 0.1 ? 1 : 0))}%`;
const formatRatio = ratio => `${Number(ratio.toPrecision(3))}×`;

const distinct = values => [...new Set(values)];

