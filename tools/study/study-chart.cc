#include "tools/study/study-chart.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/words.h"
#include "tools/chart/svg-chart.h"

namespace railyard {
namespace {

/// An axis's name without its section.
std::string ShortAxisName(const std::string& axis) {
  return axis.substr(axis.find('.') + 1);
}

/// The item that `matches`, which is added first if there is none.
template <typename Item, typename Matches>
Item& FindOrAdd(std::vector<Item>& items, Matches matches, const Item& blank) {
  const auto found = std::find_if(items.begin(), items.end(), matches);
  return found != items.end() ? *found : items.emplace_back(blank);
}

/// A label that is a bare number says little without its axis.
std::string NameOfValue(const Study& study, const StudyPoint& point, std::size_t axis) {
  const std::string& label = point.labels[axis];
  return ParseNumber(label) ? ShortAxisName(study.axes[axis]) + " " + label : label;
}

std::string PanelTitle(const Study& study, const StudyPoint& point) {
  std::string title;
  for (std::size_t axis = 2; axis < study.axes.size(); ++axis) {
    title += (title.empty() ? "" : ", ") + NameOfValue(study, point, axis);
  }
  return title.empty() ? study.name : title;
}

Chart BlankStudyChart(const Study& study) {
  const bool isNumeric = std::all_of(
      study.points.begin(), study.points.end(),
      [](const auto& point) { return !point.labels.empty() && ParseNumber(point.labels.front()); });
  return {.kind = isNumeric ? Chart::Kind::Lines : Chart::Kind::Bars,
          .x = {study.axes.empty() ? "" : ShortAxisName(study.axes.front())}};
}

std::vector<Chart> ChartsOfMetric(const Study& study, const StudyResults& results,
                                  const std::string& metric) {
  const bool isInMilliseconds =
      metric.ends_with("_us") &&
      std::any_of(results.points.begin(), results.points.end(), [&](const auto& point) {
        return point.contains(metric) && point.at(metric).mean >= 1e4;
      });
  const double scale = isInMilliseconds ? 1e-3 : 1;
  Chart blank = BlankStudyChart(study);
  blank.y.label = isInMilliseconds ? metric.substr(0, metric.size() - 3) + " (ms)" : metric;
  std::vector<Chart> charts;
  for (std::size_t i = 0; i < study.points.size(); ++i) {
    if (!results.points[i].contains(metric)) continue;
    const StudyPoint& point = study.points[i];
    const SeedStatistics& value = results.points[i].at(metric);
    blank.title = PanelTitle(study, point);
    Chart& chart = FindOrAdd(
        charts, [&](const Chart& c) { return c.title == blank.title; }, blank);
    const ChartSeries named{study.axes.size() > 1 ? NameOfValue(study, point, 1) : ""};
    FindOrAdd(
        chart.series, [&](const ChartSeries& s) { return s.name == named.name; }, named)
        .points.push_back({.x = point.labels.empty() ? "" : point.labels.front(),
                           .y = value.mean * scale,
                           .margin = value.halfWidth.value_or(0) * scale});
  }
  return charts;
}

}  // namespace

std::string DrawStudy(const Study& study, const StudyResults& results, Log& log) {
  constexpr std::size_t kMostPanels = 24;
  const std::vector<std::string> known = MetricsOf(results);
  std::vector<Chart> charts;
  for (const std::string& metric : study.metrics) {
    const std::vector<Chart> more = ChartsOfMetric(study, results, metric);
    charts.insert(charts.end(), more.begin(), more.end());
    if (!more.empty() || known.empty()) continue;
    log.Warn(fmt::format("no case has the metric {}{}; cases.csv has a column for each",
                         Quoted(metric), SuggestSpelling(metric, known)));
  }
  if (charts.size() > kMostPanels) {
    log.Warn(fmt::format("the chart shows the first {} of {} panels", kMostPanels, charts.size()));
    charts.resize(kMostPanels);
  }
  return FormatSvgFigure(charts, study.name);
}

}  // namespace railyard
