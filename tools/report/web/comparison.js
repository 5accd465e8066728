// Several runs side by side. An entry is {name, run}; in a study it also has values and a seed, and
// an error in place of its run if it failed.

const kMostRunsCharted = 40;

function labelOf(entry, study) {
  if (!study) return entry.name;
  const values = study.axes.map(name => `${name} ${entry.values[name] ?? "–"}`);
  return [...values, `seed ${entry.seed}`].join(", ");
}

/** What is compared: [name, the value of a run, its format]. */
function measuresOf(runs) {
  const time = ["Time", run => run.time.total_us, formatTime];
  if (!runs.every(run => run.kind === "flows" && run.flows?.finished > 0)) return [time];
  return [time, ["Mean completion time", run => run.flows.mean_us, formatTime],
          ["p99 slowdown", run => run.flows.p99_slowdown, formatRatio]];
}

function outcomeOf({run, error}) {
  if (!run) return `Failed: ${error}`;
  if (run.obstacles.length > 0) return `Unfinished: ${run.obstacles[0]}`;
  return run.causes[0]?.sentence ?? "–";
}

function outcomesSection(entries, runs, study) {
  const ofRun = cell => entry => (entry.run ? cell(entry.run) : "–");
  const finished = runs.filter(run => run.obstacles.length === 0);
  const least = finished.reduce((low, run) => Math.min(low, run.time.total_us), Infinity);
  const againstBest = run =>
    (finished.includes(run) && least > 0 ? `+${formatShare(run.time.total_us / least - 1)}` : "–");
  const names = !study ? [["Run", entry => entry.name]] : [
    ...study.axes.map(name => [name, entry => String(entry.values[name] ?? "–")]),
    ["Seed", entry => String(entry.seed), true]];
  return section(study ? "The cases" : "The runs", "", table(entries, [
    ...names,
    ...measuresOf(runs).map(([name, valueOf, format]) => [name, ofRun(run => format(valueOf(run))), true]),
    ["Time against fastest", ofRun(againstBest), true],
    ...(runs.some(run => run.approximate)
      ? [["Fast-forward", ofRun(run => (run.approximate ? "approximate" : "–"))]] : []),
    ["First cause", outcomeOf],
  ]));
}

/** The mean over seeds, by the first axis that varies, with a bar for each value of the others. */
function studyChart(entries, axes, [name, valueOf, format]) {
  const valueOn = (entry, axisName) => String(entry.values[axisName] ?? "–");
  const varied = axes.filter(each => distinct(entries.map(entry => valueOn(entry, each))).length > 1);
  const [across = axes[0], ...others] = varied;
  const seriesOf = entry => others.map(each => `${each} ${valueOn(entry, each)}`).join(", ") || name;
  const rows = distinct(entries.map(entry => valueOn(entry, across)));
  const mean = (label, row) => {
    const own = entries.filter(entry => seriesOf(entry) === label && valueOn(entry, across) === row);
    return own.length > 0 ? sum(own.map(entry => valueOf(entry.run))) / own.length : null;
  };
  const series = distinct(entries.map(seriesOf)).slice(0, 8).map(label =>
    ({label, data: rows.map(row => mean(label, row))}));
  return captioned(across ? `${name} by ${across}` : name, barChart(name, rows, series, format));
}

function studySection(done, study) {
  const finished = done.filter(entry => entry.run.obstacles.length === 0);
  return finished.length > 0 && section(
    "Results", "Each bar is the mean over the seeds that finished.",
    columns(measuresOf(finished.map(entry => entry.run)).map(measure =>
      studyChart(finished, study.axes, measure))));
}

function overlaySections(done, study) {
  const of = kind => done.filter(entry => entry.run.kind === kind).slice(0, kMostRunsCharted);
  const label = entry => labelOf(entry, study);
  const [jobs, flows, benches] = [of("job"), of("flows").slice(0, 8), of("bench").slice(0, 8)];
  return [
    jobs.length > 0 && section(
      "Where the time went", "On the last GPU to finish.",
      partsChart("Time of each run", jobs.map(label), jobs.map(entry => timeParts(entry.run)))),
    flows.length > 0 && section("Slowdown", "", slowdownChart("flows", flows.map(entry =>
      ({label: label(entry), data: entry.run.flows?.slowdowns ?? []})))),
    benches.length > 0 && section("Bus bandwidth", "", bandwidthChart(
      benches.flatMap(entry => bandwidthSeries(entry.run, `${label(entry)}: `, false)))),
  ];
}

function differencesSection(done, study) {
  const title = "Settings that differ";
  const rows = done.map(entry => ({entry, settings: settingsOf(entry.run)}));
  const keys = distinct(rows.flatMap(row => [...row.settings.keys()])).filter(key =>
    rows.some(row => row.settings.get(key) !== rows[0].settings.get(key)));
  if (keys.length === 0) return section(title, "None, though the contents of their files may.");
  const cell = (row, key) => row.settings.get(key) || "–";
  const name = row => labelOf(row.entry, study);
  return section(title, "", keys.length > rows.length
    ? table(keys, [["Setting", key => key], ...rows.map(row => [name(row), key => cell(row, key)])])
    : table(rows, [["Run", name], ...keys.map(key => [key, row => cell(row, key)])]));
}

function detailSections(done, study) {
  const detail = element("div", {});
  const select = chooser(done.map(entry => labelOf(entry, study)), index => {
    detail.replaceChildren();
    fill(detail, {}, runSections(done[index].run));
    if (detail.isConnected) drawCharts();
  });
  return [element("header", {}, element("h2", {}, element("label", {}, "One run in detail: ", select))),
          detail];
}

function comparisonSections(entries, study) {
  const done = entries.filter(entry => entry.run);
  return [
    study && studySection(done, study),
    outcomesSection(entries, done.map(entry => entry.run), study),
    done.length > 0 && [overlaySections(done, study), differencesSection(done, study),
                        detailSections(done, study)],
  ];
}

