// Builds the page from its data, and again when the colour scheme changes.

function render() {
  const {entries, study, charts} = JSON.parse(document.getElementById("data").textContent);
  const single = !study && entries.length === 1 && entries[0].run;
  document.title = single ? titleOf(single) : study?.name ?? `${entries.length} runs compared`;
  const lead = single
    ? `${single.model} model · ${single.backend} back end · seed ${single.seed} · railyard ${single.version}`
    : `railyard ${study ? `study of ${entries.length} cases` : "comparison"}`;
  const main = document.querySelector("main");
  main.replaceChildren();
  fill(main, {}, [
    element("header", {}, element("h1", {}, document.title), note(lead)),
    single ? runSections(entries[0]) : comparisonSections(entries, study, charts),
  ]);
}

render();
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", render);
