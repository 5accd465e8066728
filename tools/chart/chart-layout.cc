#include "tools/chart/chart-layout.h"

#include <algorithm>
#include <map>
#include <utility>

#include "common/units.h"

namespace railyard {
namespace {

std::vector<double> ValuesAlongY(const Chart& chart) {
  std::vector<double> values;
  std::map<std::string, double> topOfGroup;
  for (const ChartSeries& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      for (const double end : ErrorBarEnds(point)) values.push_back(end);
      if (point.reference) values.push_back(*point.reference);
      if (chart.isStacked) values.push_back(topOfGroup[point.x] += point.y);
    }
  }
  return values;
}

void PlaceLines(const Chart& chart, const PlotArea& area, ChartLayout& layout) {
  std::vector<double> values;
  for (const ChartSeries& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      values.push_back(static_cast<double>(ParseNumber(point.x).value_or(0)));
    }
  }
  const ChartScale x(values, chart.x, area.firstX, area.lastX);
  layout.xTicks = x.Ticks();
  auto next = values.begin();
  for (const ChartSeries& series : chart.series) {
    std::vector<ChartLayout::Mark>& marks = layout.marks.emplace_back();
    for (const ChartPoint& point : series.points) {
      const double value = *next++;
      if (!x.Shows(value) || !layout.y.Shows(point.y)) continue;
      marks.push_back({&point, x.Label(value), x.Position(value), layout.y.Position(point.y)});
    }
    std::ranges::stable_sort(marks, {}, &ChartLayout::Mark::x);
  }
}

void PlaceBars(const Chart& chart, const PlotArea& area, ChartLayout& layout) {
  std::map<std::string, std::size_t> indexOfGroup;
  for (const ChartSeries& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      indexOfGroup.try_emplace(point.x, indexOfGroup.size());
    }
  }
  const double groupWidth = (area.lastX - area.firstX) / static_cast<double>(indexOfGroup.size());
  layout.xTicks.resize(indexOfGroup.size());
  for (const auto& [name, index] : indexOfGroup) {
    layout.xTicks[index] = {area.firstX + (static_cast<double>(index) + 0.5) * groupWidth, name};
  }
  const double bars = chart.isStacked ? 1 : static_cast<double>(chart.series.size());
  layout.barWidth = std::min(0.75 * groupWidth / bars, area.widestBar);
  std::vector<double> tops(indexOfGroup.size());
  for (const ChartSeries& series : chart.series) {
    const double slot = chart.isStacked ? 0 : static_cast<double>(layout.marks.size());
    std::vector<ChartLayout::Mark>& marks = layout.marks.emplace_back();
    for (const ChartPoint& point : series.points) {
      if (!layout.y.Shows(point.y)) continue;
      const std::size_t group = indexOfGroup[point.x];
      const double below = chart.isStacked ? std::exchange(tops[group], tops[group] + point.y) : 0;
      marks.push_back({&point, point.x,
                       layout.xTicks[group].position + (slot - bars / 2) * layout.barWidth,
                       layout.y.Position(below + point.y),
                       below == 0 ? layout.y.Base() : layout.y.Position(below)});
    }
  }
}

}  // namespace

ChartLayout LayOutChart(const Chart& chart, const PlotArea& area) {
  ChartLayout layout{ChartScale(ValuesAlongY(chart), chart.y, area.firstY, area.lastY)};
  (chart.kind == Chart::Kind::Lines ? PlaceLines : PlaceBars)(chart, area, layout);
  return layout;
}

std::array<double, 2> ErrorBarEnds(const ChartPoint& point) {
  return {std::max(point.y - point.margin, std::min(point.y, 0.0)), point.y + point.margin};
}

}  // namespace railyard
