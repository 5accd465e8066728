#include "tools/report/page-charts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tools/chart/inline-chart.h"

namespace railyard {
namespace {

using Data = nlohmann::ordered_json;
using ValueFormat = std::string (*)(double);

constexpr const char* kNeutralColour = "var(--neutral)";
constexpr const char* kBadColour = "var(--bad)";
/// As many as the page has colours.
constexpr std::size_t kMostSeries = 8;

// Values read as in the page's tables (web/elements.js).

std::string WithPrefix(double value, const std::vector<const char*>& units) {
  if (value == 0) return "0";
  std::size_t step = 0;
  for (; std::abs(value) >= 999.95 && step + 1 < units.size(); ++step) value /= 1000;
  return fmt::format("{:.4g}{}", value, units[step]);
}

std::string TimeText(double us) {
  return WithPrefix(us * 1000, {" ns", " µs", " ms", " s"});
}
std::string BytesText(double bytes) {
  return WithPrefix(bytes, {" B", " kB", " MB", " GB", " TB"});
}
std::string CountText(double count) {
  return WithPrefix(count, {"", " k", " M", " G"});
}
std::string BandwidthText(double gbs) {
  return WithPrefix(gbs, {" GB/s", " TB/s"});
}

std::string ShareText(double share) {
  return share < 0.095 ? fmt::format("{:.2g}%", 100 * share) : fmt::format("{:.0f}%", 100 * share);
}

std::string RatioText(double ratio) {
  return ratio < 999 ? fmt::format("{:.3g}×", ratio) : fmt::format("{:.0f}×", ratio);
}

/// JSON has null for a mean of nothing.
double NumberAt(const Data& object, const std::string& key) {
  return object.at(key).is_null() ? 0 : object.at(key).get<double>();
}

ChartPoint PointAt(double x, double y) {
  return {fmt::format("{}", x), y};
}

/// Adds `item` if it is new.
std::size_t IndexAmong(std::vector<std::string>& items, const std::string& item) {
  const auto index = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (index == items.size()) items.push_back(item);
  return index;
}

/// Bars are grouped by name, so rows that read the same differ in their trailing spaces.
std::string NewRowName(std::string name, std::set<std::string>& taken) {
  while (!taken.insert(name).second) name += ' ';
  return name;
}

Chart BarChart(std::string title, ValueFormat format) {
  return {.kind = Chart::Kind::Bars, .title = std::move(title), .y = {.format = format}};
}

/// Logarithmic if `values` have a wide range.
ChartAxis WideAxis(std::string label, ValueFormat format, std::vector<double> values) {
  const bool isWide = !values.empty() && std::ranges::min(values) > 0 &&
                      std::ranges::max(values) > 20 * std::ranges::min(values);
  return {std::move(label), isWide, format, std::move(values), true};
}

struct TimePart {
  std::string name;
  double us = 0;
  /// Empty for the colour that goes with the name.
  std::string colour;
};

/// A bar's name, and its parts.
using TimeBar = std::pair<std::string, std::vector<TimePart>>;

/// Rare groups count together.
std::vector<TimePart> PartsOfLastGpu(const Data& time) {
  constexpr std::size_t kMostGroups = 6;
  std::vector<TimePart> parts;
  for (const Data& group : time.at("exposed")) {
    parts.push_back({"exposed " + group.at("group").get<std::string>(), NumberAt(group, "us")});
  }
  std::ranges::stable_sort(parts, std::greater(), &TimePart::us);
  parts.resize(std::min(parts.size(), kMostGroups));
  double restUs = NumberAt(time, "exposed_us");
  for (const TimePart& part : parts) restUs -= part.us;
  parts.insert(parts.begin(), {"compute", NumberAt(time, "compute_us"), kNeutralColour});
  parts.insert(parts.end(), {{"other exposed", restUs},
                             {"pipeline bubble", NumberAt(time, "bubble_us")},
                             {"late start", NumberAt(time, "late_us")}});
  return parts;
}

std::vector<TimePart> PartsOfCriticalPath(const Data& time) {
  const Data& path = time.at("path");
  const Data& groups = time.at("exposed");
  const bool hasUnsimulated = std::any_of(groups.begin(), groups.end(), [](const Data& group) {
    return group.at("group") == "unsimulated";
  });
  return {{"compute", NumberAt(path, "compute_us"), kNeutralColour},
          {"uncontended collectives", NumberAt(path, "uncontended_us"), PageColour(2)},
          {"excess", NumberAt(path, "excess_us"), kBadColour},
          {hasUnsimulated ? "unsimulated communication and delays" : "delays",
           NumberAt(path, "idle_us"), PageColour(7)}};
}

double TotalUs(const std::vector<TimePart>& parts) {
  double totalUs = 0;
  for (const TimePart& part : parts) totalUs += part.us;
  return totalUs;
}

/// With one bar, the legend gives the shares. It is empty if no part has any time.
std::string DrawTimeBars(std::string title, const std::vector<TimeBar>& bars) {
  Chart chart = BarChart(std::move(title), TimeText);
  chart.isStacked = true;
  // These have the same colours in every report.
  std::vector<std::string> byColour = {"exposed TP", "exposed DP", "exposed EP", "exposed PP",
                                       "pipeline bubble"};
  std::vector<std::string> names;
  const auto seriesOf = [&](const TimePart& part, double share) -> ChartSeries& {
    const std::size_t index = IndexAmong(names, part.name);
    if (index < chart.series.size()) return chart.series[index];
    return chart.series.emplace_back(ChartSeries{
        .name = bars.size() == 1 ? part.name + " " + ShareText(share) : part.name,
        .colour = part.colour.empty() ? PageColour(IndexAmong(byColour, part.name)) : part.colour});
  };
  std::set<std::string> rows;
  for (const auto& [label, parts] : bars) {
    const std::string row = NewRowName(label, rows);
    const double totalUs = TotalUs(parts);
    for (const TimePart& part : parts) {
      if (part.us > totalUs / 1000)
        seriesOf(part, part.us / totalUs).points.push_back({row, part.us});
    }
    // Rows come in the order of the first series, so that has them all.
    if (!chart.series.empty() && chart.series[0].points.back().x != row) {
      chart.series[0].points.push_back({row, 0});
    }
  }
  return chart.series.empty() ? "" : FormatInlineChart(chart);
}

/// Adds a line for each collective, and if asked a dashed one for its uncontended time.
void AddBandwidthLines(const Data& run, const std::string& prefix, bool withIdeal, Chart& chart) {
  std::vector<std::string> labels;
  std::map<std::size_t, std::vector<ChartPoint>> measured;
  std::map<std::size_t, std::vector<ChartPoint>> ideal;
  for (const Data& row : run.at("collectives").at("rows")) {
    const double bytes = NumberAt(row, "bytes");
    if (bytes <= 0 || NumberAt(row, "mean_us") <= 0) continue;
    const auto pointOf = [&](const char* time) {
      return PointAt(bytes, bytes * NumberAt(row, "bus_factor") / NumberAt(row, time) / 1000);
    };
    const std::size_t index = IndexAmong(labels, row.at("label").get<std::string>());
    chart.x.covered.push_back(bytes);
    measured[index].push_back(pointOf("mean_us"));
    if (withIdeal && NumberAt(row, "ideal_us") > 0) ideal[index].push_back(pointOf("ideal_us"));
  }
  for (const auto& [index, points] : measured) {
    chart.series.push_back({prefix + labels[index], points, withIdeal ? PageColour(index) : ""});
    if (!ideal.contains(index)) continue;
    chart.series.push_back({labels[index] + ", uncontended", ideal[index], PageColour(index),
                            ChartSeries::Style::Dashed});
  }
}

std::string DrawBandwidth(Chart chart) {
  chart.title = "Bus bandwidth by size";
  chart.x = WideAxis("size", BytesText, chart.x.covered);
  chart.y = {"bus bandwidth", false, BandwidthText};
  return FormatInlineChart(chart, 240);
}

std::string DrawCollectives(const Data& run) {
  constexpr std::size_t kMostRows = 8;
  if (run.at("kind") == "bench") {
    Chart chart;
    AddBandwidthLines(run, "", true, chart);
    return DrawBandwidth(std::move(chart));
  }
  Chart chart = BarChart("Collectives against their uncontended time", RatioText);
  chart.y.label = "time over uncontended time";
  chart.series = {{"uncontended", {}, kNeutralColour},
                  {"mean", {}, PageColour(0)},
                  {"slowest", {}, PageColour(1)}};
  std::set<std::string> rows;
  for (const Data& row : run.at("collectives").at("rows")) {
    const double idealUs = NumberAt(row, "ideal_us");
    if (idealUs <= 0 || rows.size() == kMostRows) continue;
    const std::string name = NewRowName(
        row.at("label").get<std::string>() + ", " + BytesText(NumberAt(row, "bytes")), rows);
    chart.series[0].points.push_back({name, 1});
    chart.series[1].points.push_back({name, NumberAt(row, "mean_us") / idealUs});
    chart.series[2].points.push_back({name, NumberAt(row, "slowest_us") / idealUs});
  }
  return rows.empty() ? "" : FormatInlineChart(chart);
}

/// A name, and evenly spaced quantiles.
using NamedQuantiles = std::pair<std::string, Data>;

/// Cumulative distributions.
std::string DrawSlowdowns(const std::string& what, const std::vector<NamedQuantiles>& lines) {
  Chart chart{.title = "Slowdown of " + what, .y = {what + " at or below", false, ShareText, {1}}};
  std::vector<double> values = {1, 1.1};
  for (const auto& [name, quantiles] : lines) {
    std::vector<ChartPoint>& points = chart.series.emplace_back(ChartSeries{name}).points;
    for (std::size_t i = 0; i < quantiles.size(); ++i) {
      if (quantiles.at(i).is_null()) continue;
      values.push_back(quantiles.at(i).get<double>());
      points.push_back(PointAt(values.back(),
                               static_cast<double>(i) / static_cast<double>(quantiles.size() - 1)));
    }
  }
  chart.x = WideAxis("time over uncontended time", RatioText, values);
  return FormatInlineChart(chart);
}

std::string DrawSlowdownBySize(const Data& rows) {
  Chart chart{.title = "Slowdown by flow size", .series = {{"p50"}, {"p95"}, {"p99"}}};
  std::vector<double> sizes;
  std::vector<double> slowdowns = {1, 1.1};
  for (const Data& row : rows) {
    sizes.push_back(NumberAt(row, "bytes"));
    for (ChartSeries& series : chart.series) {
      slowdowns.push_back(NumberAt(row, series.name));
      series.points.push_back(PointAt(sizes.back(), slowdowns.back()));
    }
  }
  chart.x = WideAxis("flow size", BytesText, sizes);
  chart.y = WideAxis("slowdown", RatioText, slowdowns);
  chart.y.isTight = chart.y.isLogarithmic;
  return FormatInlineChart(chart);
}

std::string DrawTiers(const Data& tiers) {
  Chart chart = BarChart("Utilisation by tier", ShareText);
  chart.series = {{"mean"}, {"busiest link"}};
  std::set<std::string> rows;
  for (const Data& tier : tiers) {
    const std::string name = NewRowName(tier.at("name").get<std::string>(), rows);
    chart.series[0].points.push_back({name, NumberAt(tier, "mean")});
    chart.series[1].points.push_back({name, NumberAt(tier, "most")});
  }
  return FormatInlineChart(chart);
}

/// One value of a port's spans, as steps that fall to 0 between them. It is empty if all are 0.
std::string DrawPortSteps(const Data& port, const std::string& key, const ChartAxis& time,
                          const ChartAxis& y, const std::string& colour) {
  ChartSeries series{y.label, {}, colour, ChartSeries::Style::Filled};
  std::vector<ChartPoint>& points = series.points;
  double lastEndUs = std::numeric_limits<double>::lowest();
  for (const Data& span : port.at("spans")) {
    const double beginUs = NumberAt(span, "begin_us");
    const double endUs = NumberAt(span, "end_us");
    const bool isShare = key == "pause_us" && endUs > beginUs;
    const double value = NumberAt(span, key) / (isShare ? endUs - beginUs : 1);
    if (beginUs > lastEndUs) {
      points.push_back(PointAt(beginUs, 0));
    } else if (!points.empty()) {
      points.pop_back();
    }
    points.insert(points.end(),
                  {PointAt(beginUs, value), PointAt(endUs, value), PointAt(endUs, 0)});
    lastEndUs = endUs;
  }
  if (std::ranges::none_of(points, [](const ChartPoint& point) { return point.y > 0; })) return "";
  return FormatInlineChart({.title = y.label + " at " + port.at("name").get<std::string>(),
                            .x = time,
                            .y = y,
                            .series = {series}},
                           key == "queue_bytes" ? 120 : 90);
}

/// The charts of each port. All ports share their scales of time and of queues.
Data DrawPorts(const Data& network) {
  std::vector<double> timesUs;
  ChartAxis queue{"queue", false, BytesText};
  for (const Data& port : network.at("ports")) {
    for (const Data& span : port.at("spans")) {
      timesUs.insert(timesUs.end(), {NumberAt(span, "begin_us"), NumberAt(span, "end_us")});
      queue.covered.push_back(NumberAt(span, "queue_bytes"));
    }
  }
  if (timesUs.empty()) timesUs.push_back(0);
  const auto [fromUs, toUs] = std::ranges::minmax(timesUs);
  const double marginUs = 0.03 * (toUs > fromUs ? toUs - fromUs : NumberAt(network, "span_us"));
  const ChartAxis time{
      "", false, TimeText, {std::max(0.0, fromUs - marginUs), toUs + marginUs}, true};
  Data charts = Data::array();
  for (const Data& port : network.at("ports")) {
    charts.push_back(
        Data::array({DrawPortSteps(port, "queue_bytes", time, queue, PageColour(0)),
                     DrawPortSteps(port, "pause_us", time, {"paused", false, ShareText, {1}, true},
                                   PageColour(1)),
                     // With 4 on it, the axis has only whole numbers.
                     DrawPortSteps(port, "lost", time, {"lost coming in", false, CountText, {4}},
                                   kBadColour)}));
  }
  return charts;
}

bool HasFinishedFlows(const Data& run) {
  return run.contains("flows") && NumberAt(run.at("flows"), "finished") > 0;
}

/// What the cases of a study are compared by.
struct StudyMeasure {
  std::string name;
  std::string section;
  std::string key;
  ValueFormat format = nullptr;
};

/// The mean over seeds, by the first of `axes`, with a bar for each value of the others.
std::string DrawStudyMeans(const std::vector<const Data*>& cases,
                           const std::vector<std::string>& axes, const StudyMeasure& measure) {
  std::vector<std::string> rows;
  std::vector<std::string> names;
  std::map<std::pair<std::size_t, std::size_t>, std::pair<double, double>> sumsAndCounts;
  for (const Data* entry : cases) {
    const auto valueOn = [&](const std::string& axis) {
      return entry->at("values").at(axis).get<std::string>();
    };
    std::string name = axes.size() > 1 ? "" : measure.name;
    for (std::size_t i = 1; i < axes.size(); ++i) {
      name += fmt::format("{}{} {}", i > 1 ? ", " : "", axes[i], valueOn(axes[i]));
    }
    auto& [sum, count] = sumsAndCounts[{IndexAmong(names, name),
                                        IndexAmong(rows, axes.empty() ? "" : valueOn(axes[0]))}];
    sum += NumberAt(entry->at("run").at(measure.section), measure.key);
    ++count;
  }
  Chart chart = BarChart(measure.name, measure.format);
  for (std::size_t i = 0; i < std::min(names.size(), kMostSeries); ++i) {
    ChartSeries& series = chart.series.emplace_back(ChartSeries{names[i]});
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto [sum, count] = sumsAndCounts[{i, row}];
      series.points.push_back({rows[row], count > 0 ? sum / count : std::nan("")});
    }
  }
  return FormatInlineChart(chart);
}

/// By their captions.
Data DrawStudyCharts(const Data& entries, const std::vector<std::string>& allAxes) {
  std::vector<const Data*> cases;
  for (const Data& entry : entries) {
    if (entry.contains("run") && entry.at("run").at("obstacles").empty()) cases.push_back(&entry);
  }
  Data charts = Data::object();
  if (cases.empty()) return charts;
  std::vector<std::string> axes = allAxes;
  std::erase_if(axes, [&](const std::string& axis) {
    return std::ranges::all_of(cases, [&](const Data* entry) {
      return entry->at("values").at(axis) == cases.front()->at("values").at(axis);
    });
  });
  if (axes.empty() && !allAxes.empty()) axes.push_back(allAxes.front());
  std::vector<StudyMeasure> measures = {{"Time", "time", "total_us", TimeText}};
  if (std::ranges::all_of(cases, [](const Data* entry) {
        return entry->at("run").at("kind") == "flows" && HasFinishedFlows(entry->at("run"));
      })) {
    measures.push_back({"Mean completion time", "flows", "mean_us", TimeText});
    measures.push_back({"p99 slowdown", "flows", "p99_slowdown", RatioText});
  }
  for (const StudyMeasure& measure : measures) {
    charts[measure.name + (axes.empty() ? "" : " by " + axes.front())] =
        DrawStudyMeans(cases, axes, measure);
  }
  return charts;
}

}  // namespace

Data DrawRunCharts(const Data& run) {
  Data charts = {{"collectives", DrawCollectives(run)}};
  if (run.at("kind") == "job") {
    const Data& time = run.at("time");
    charts["lastGpu"] = DrawTimeBars("Time of the last GPU", {{"", PartsOfLastGpu(time)}});
    charts["path"] = DrawTimeBars("The critical path", {{"", PartsOfCriticalPath(time)}});
  }
  if (!run.at("slowdowns").empty()) {
    charts["slowdowns"] = DrawSlowdowns("collectives", {NamedQuantiles("", run.at("slowdowns"))});
  }
  if (HasFinishedFlows(run)) {
    const Data& flows = run.at("flows");
    charts["flows"] = DrawSlowdowns("flows", {NamedQuantiles("", flows.at("slowdowns"))});
    if (flows.at("by_size").size() > 1) charts["bySize"] = DrawSlowdownBySize(flows.at("by_size"));
  }
  if (run.contains("network")) {
    charts["tiers"] = DrawTiers(run.at("network").at("tiers"));
    charts["ports"] = DrawPorts(run.at("network"));
  }
  return charts;
}

Data DrawComparisonCharts(const Data& page) {
  constexpr std::size_t kMostJobs = 40;
  std::vector<TimeBar> jobs;
  std::vector<NamedQuantiles> flows;
  Chart bandwidth;
  std::size_t benches = 0;
  for (const Data& entry : page.at("entries")) {
    if (!entry.contains("run")) continue;
    const Data& run = entry.at("run");
    const auto name = entry.at("name").get<std::string>();
    if (run.at("kind") == "job" && jobs.size() < kMostJobs) {
      jobs.emplace_back(name, PartsOfLastGpu(run.at("time")));
    } else if (run.at("kind") == "flows" && flows.size() < kMostSeries) {
      flows.emplace_back(name, HasFinishedFlows(run) ? run.at("flows").at("slowdowns") : Data());
    } else if (run.at("kind") == "bench" && benches++ < kMostSeries) {
      AddBandwidthLines(run, name + ": ", false, bandwidth);
    }
  }
  Data charts = {{"jobs", DrawTimeBars("Time of each run", jobs)}};
  if (!flows.empty()) charts["flows"] = DrawSlowdowns("flows", flows);
  if (benches > 0) charts["bandwidth"] = DrawBandwidth(std::move(bandwidth));
  if (page.contains("study")) {
    charts["study"] = DrawStudyCharts(page.at("entries"),
                                      page.at("study").at("axes").get<std::vector<std::string>>());
  }
  return charts;
}

}  // namespace railyard
