#pragma once

#include <array>
#include <string>
#include <vector>

#include "tools/chart/chart-scale.h"
#include "tools/chart/svg-chart.h"

namespace railyard {

/// The positions of the axes' ends, in any unit.
struct PlotArea {
  double firstX = 0;
  double lastX = 0;
  double firstY = 0;
  double lastY = 0;
  double widestBar = 0;
};

/// Where the parts of a chart go, in a figure file and in a page alike. It points into the chart.
struct ChartLayout {
  /// A corner of a line, or a bar that starts at `x` and reaches from `base` to `y`.
  struct Mark {
    const ChartPoint* point = nullptr;
    /// The point's x as a tick would give it.
    std::string label;
    double x = 0;
    double y = 0;
    double base = 0;
  };

  ChartScale y;
  /// For bars, the middles of their groups.
  std::vector<ChartTick> xTicks;
  /// By series, less the points that an axis cannot show. Those of a line ascend in x.
  std::vector<std::vector<Mark>> marks;
  double barWidth = 0;
};

ChartLayout LayOutChart(const Chart& chart, const PlotArea& area);

/// An error bar stops at 0, as the quantities do.
std::array<double, 2> ErrorBarEnds(const ChartPoint& point);

}  // namespace railyard
