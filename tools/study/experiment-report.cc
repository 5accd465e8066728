#include "tools/study/experiment-report.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/csv-records.h"
#include "common/units.h"
#include "common/words.h"

namespace railyard {
namespace {

/// Adds the value's source to `sources`, if it is new.
std::string PublishedCells(const MeasuredValue& value, std::vector<std::string>& sources) {
  if (!value.published) return fmt::format("{:>11}", "-");
  const PublishedNumber& number = *value.published;
  auto source = std::find(sources.begin(), sources.end(), number.source);
  if (source == sources.end()) source = sources.insert(source, number.source);
  const std::string difference =
      number.value == 0 ? "" : fmt::format("{:+.1f}%", 100 * (value.value / number.value - 1));
  return fmt::format("{:>11g}{:>12}  [{}] {}", number.value, difference,
                     source - sources.begin() + 1, number.standing);
}

std::string FormatNumberTables(const Experiment& experiment, const Measurements& measurements) {
  std::vector<std::string> sources;
  std::string text = fmt::format("{:<46}{:>10}{:>11}{:>12}  {}\n", "", "railyard", "published",
                                 "difference", "source");
  for (const Measure& measure : experiment.measures) {
    if (measure.title.empty()) continue;
    text += measure.title + (measure.unit.empty() ? "" : " (" + measure.unit + ")") + '\n';
    for (const MeasuredValue& value : measurements.Of(measure)) {
      text += fmt::format("  {:<44}{:>10.5g}{}\n", fmt::to_string(fmt::join(value.labels, ", ")),
                          value.value, PublishedCells(value, sources));
    }
  }
  text += '\n';
  for (std::size_t i = 0; i < sources.size(); ++i) {
    text += fmt::format("[{}] {}\n", i + 1, sources[i]);
  }
  return text + (sources.empty() ? "No published number is known for these quantities.\n" : "");
}

Chart FillChart(const Panel& panel, const Measurements& measurements) {
  Chart chart = panel.blank;
  for (const MeasuredValue& value : measurements.Select(panel.values)) {
    std::vector<std::string> labels = FreeLabels(panel.values, value);
    ChartPoint point{.x = labels.back(), .y = value.value};
    if (chart.kind == Chart::Kind::Lines && !ParseNumber(point.x)) {
      throw InputError(panel.values.where,
                       fmt::format("x is {}, expected a number, or bars", Quoted(point.x)));
    }
    if (value.published) point.reference = value.published->value;
    if (value.published && value.published->standing == "unverified") {
      chart.referenceName = panel.blank.referenceName + " (unverified)";
    }
    labels.pop_back();
    const std::string name = fmt::to_string(fmt::join(labels, ", "));
    auto series = std::find_if(chart.series.begin(), chart.series.end(),
                               [&](const ChartSeries& each) { return each.name == name; });
    if (series == chart.series.end()) series = chart.series.insert(series, {.name = name});
    series->points.push_back(point);
  }
  return chart;
}

}  // namespace

std::string FormatComparison(const Experiment& experiment, const Measurements& measurements,
                             const std::vector<Verdict>& verdicts) {
  std::string text =
      fmt::format("{}\n{}\n\n{}\n", experiment.title, experiment.paper, experiment.setUp);
  if (experiment.isShort) {
    text += "This is the short form, which is smaller than that. Its numbers may differ.\n\n";
  }
  text += FormatNumberTables(experiment, measurements) + '\n';
  for (const Verdict& verdict : verdicts) {
    text += fmt::format("{:<15}{}\n{:<15}{}\n", verdict.holds ? "holds" : "DOES NOT HOLD",
                        verdict.claim, "", verdict.evidence);
  }
  return text;
}

std::string FormatNumbersCsv(const Experiment& experiment, const Measurements& measurements) {
  std::string text = "measure,labels,unit,value,published,standing,source\n";
  for (const Measure& measure : experiment.measures) {
    for (const MeasuredValue& value : measurements.Of(measure)) {
      text += fmt::format("{},{},{},{:.9g},", CsvField(measure.name), CsvField(value.Path()),
                          CsvField(measure.unit), value.value);
      text += value.published
                  ? fmt::format("{},{},{}\n", value.published->value, value.published->standing,
                                CsvField(value.published->source))
                  : ",,\n";
    }
  }
  return text;
}

std::string FormatFindingsCsv(const std::vector<Verdict>& verdicts) {
  std::string text = "holds,claim,evidence\n";
  for (const Verdict& verdict : verdicts) {
    text += fmt::format("{},{},{}\n", verdict.holds, CsvField(verdict.claim),
                        CsvField(verdict.evidence));
  }
  return text;
}

std::string FormatFigure(const Experiment& experiment, const Measurements& measurements) {
  std::vector<Chart> charts;
  charts.reserve(experiment.panels.size());
  for (const Panel& panel : experiment.panels) charts.push_back(FillChart(panel, measurements));
  return FormatSvgFigure(charts, experiment.title);
}

}  // namespace railyard
