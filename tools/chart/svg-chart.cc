#include "tools/chart/svg-chart.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "common/units.h"
#include "tools/chart/chart-scale.h"

namespace railyard {
namespace {

// One chart and its plot area, in pixels.
constexpr double kChartWidth = 460;
constexpr double kChartHeight = 330;
constexpr double kPlotLeft = 64;
constexpr double kPlotRight = 440;
constexpr double kPlotTop = 62;
constexpr double kPlotBottom = 280;
constexpr double kPlotMiddle = (kPlotLeft + kPlotRight) / 2;

std::string SvgLine(double x1, double y1, double x2, double y2, std::string_view colour) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}'/>\n", x1, y1, x2, y2,
                     colour);
}

std::string SvgBox(double x, double y, double width, double height, std::string_view colour) {
  return fmt::format("<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'/>\n", x,
                     y, width, height, colour);
}

std::string SvgDiamond(double x, double y) {
  return fmt::format(
      "<path d='M{:.1f} {:.1f}m0 -5l5 5l-5 5l-5 -5z' fill='white' stroke='black'/>\n", x, y);
}

std::string DrawReference(const ChartPoint& point, double xPixel, const ChartScale& y) {
  if (!point.reference || !y.Shows(*point.reference)) return "";
  return SvgDiamond(xPixel, y.Pixel(*point.reference));
}

/// The ends of an error bar, which stops at 0 as the quantities do.
std::array<double, 2> ErrorBarEnds(const ChartPoint& point) {
  return {std::max(point.y - point.margin, std::min(point.y, 0.0)), point.y + point.margin};
}

std::string DrawErrorBar(const ChartPoint& point, double xPixel, const ChartScale& y,
                         std::string_view colour) {
  const auto [low, high] = ErrorBarEnds(point);
  if (point.margin == 0 || !y.Shows(low)) return "";
  return fmt::format("<path d='M{:.1f} {:.1f}h-3h6h-3V{:.1f}h-3h6' fill='none' stroke='{}'/>\n",
                     xPixel, y.Pixel(low), y.Pixel(high), colour);
}

std::vector<ChartPoint> PointsOf(const Chart& chart) {
  std::vector<ChartPoint> points;
  for (const ChartSeries& series : chart.series) {
    points.insert(points.end(), series.points.begin(), series.points.end());
  }
  return points;
}

ChartScale VerticalScale(const Chart& chart) {
  std::vector<double> values;
  for (const ChartPoint& point : PointsOf(chart)) {
    for (const double end : ErrorBarEnds(point)) values.push_back(end);
    if (point.reference) values.push_back(*point.reference);
  }
  return {values, chart.y.isLogarithmic, kPlotBottom, kPlotTop};
}

double NumericX(const ChartPoint& point) {
  return static_cast<double>(ParseNumber(point.x).value_or(0));
}

std::string DrawLine(ChartSeries series, std::string_view colour, const ChartScale& x,
                     const ChartScale& y) {
  constexpr std::size_t kMostMarkedPoints = 25;
  std::stable_sort(series.points.begin(), series.points.end(),
                   [](const auto& a, const auto& b) { return NumericX(a) < NumericX(b); });
  std::string corners;
  std::string marks;
  for (const ChartPoint& point : series.points) {
    if (!x.Shows(NumericX(point)) || !y.Shows(point.y)) continue;
    const double xPixel = x.Pixel(NumericX(point));
    corners += fmt::format("{:.1f},{:.1f} ", xPixel, y.Pixel(point.y));
    marks += DrawReference(point, xPixel, y) + DrawErrorBar(point, xPixel, y, colour);
    if (series.points.size() > kMostMarkedPoints) continue;
    marks += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.5' fill='{}'/>\n", xPixel,
                         y.Pixel(point.y), colour);
  }
  return fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='1.6'/>\n{}",
                     corners, colour, marks);
}

std::string DrawLines(const Chart& chart, const ChartScale& y) {
  std::vector<double> values;
  for (const ChartPoint& point : PointsOf(chart)) values.push_back(NumericX(point));
  const ChartScale x(values, chart.x.isLogarithmic, kPlotLeft, kPlotRight);
  std::string svg;
  for (const double tick : x.Ticks()) {
    svg += SvgLine(x.Pixel(tick), kPlotBottom, x.Pixel(tick), kPlotBottom + 4, "black");
    svg += SvgText(x.Pixel(tick), kPlotBottom + 18, x.TickLabel(tick), "middle");
  }
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    svg += DrawLine(chart.series[i], SeriesColour(i), x, y);
  }
  return svg;
}

std::string DrawBars(const Chart& chart, const ChartScale& y) {
  std::vector<std::string> groups;
  for (const ChartPoint& point : PointsOf(chart)) {
    if (std::find(groups.begin(), groups.end(), point.x) == groups.end()) groups.push_back(point.x);
  }
  const double groupWidth = (kPlotRight - kPlotLeft) / static_cast<double>(groups.size());
  const auto middleOf = [&](const std::string& group) {
    const auto index = std::find(groups.begin(), groups.end(), group) - groups.begin();
    return kPlotLeft + (static_cast<double>(index) + 0.5) * groupWidth;
  };
  std::string svg;
  for (const std::string& group : groups) {
    svg += SvgText(middleOf(group), kPlotBottom + 18, group, "middle");
  }
  const auto bars = static_cast<double>(chart.series.size());
  const double width = std::min(0.75 * groupWidth / bars, 56.0);
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    for (const ChartPoint& point : chart.series[i].points) {
      if (!y.Shows(point.y)) continue;
      const double left = middleOf(point.x) + (static_cast<double>(i) - bars / 2) * width;
      const double top = std::min(y.Pixel(point.y), y.BasePixel());
      const double bottom = std::max(y.Pixel(point.y), y.BasePixel());
      svg += SvgBox(left + 1, top, width - 2, bottom - top, SeriesColour(i));
      svg += DrawReference(point, left + width / 2, y);
      svg += DrawErrorBar(point, left + width / 2, y, "black");
    }
  }
  return svg;
}

std::string DrawLegend(const Chart& chart) {
  constexpr double kBaseline = kPlotTop - 14;
  std::string svg;
  double x = kPlotLeft;
  const auto name = [&](const std::string& text) {
    constexpr double kLetterWidth = 7;
    svg += SvgText(x + 15, kBaseline, text, "start");
    x += 30 + kLetterWidth * static_cast<double>(text.size());
  };
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    if (chart.series[i].name.empty()) continue;
    svg += SvgBox(x, kBaseline - 9, 10, 10, SeriesColour(i));
    name(chart.series[i].name);
  }
  const std::vector<ChartPoint> points = PointsOf(chart);
  if (std::any_of(points.begin(), points.end(), [](const auto& p) { return p.reference; })) {
    svg += SvgDiamond(x + 5, kBaseline - 4);
    name(chart.referenceName);
  }
  return svg;
}

std::string DrawChart(const Chart& chart) {
  const ChartScale y = VerticalScale(chart);
  std::string svg =
      SvgText(kPlotMiddle, 24, chart.title, "middle", " font-size='13' font-weight='bold'");
  for (const double tick : y.Ticks()) {
    svg += SvgLine(kPlotLeft, y.Pixel(tick), kPlotRight, y.Pixel(tick), "#e0e0e0");
    svg += SvgText(kPlotLeft - 6, y.Pixel(tick) + 4, y.TickLabel(tick), "end");
  }
  svg += SvgLine(kPlotLeft, kPlotTop, kPlotLeft, kPlotBottom, "black");
  svg += SvgLine(kPlotLeft, kPlotBottom, kPlotRight, kPlotBottom, "black");
  svg += chart.kind == Chart::Kind::Lines ? DrawLines(chart, y) : DrawBars(chart, y);
  svg += SvgText(kPlotMiddle, kPlotBottom + 38, chart.x.label, "middle");
  svg += SvgText(-(kPlotTop + kPlotBottom) / 2, 18, chart.y.label, "middle",
                 " transform='rotate(-90)'");
  return svg + DrawLegend(chart);
}

}  // namespace

std::string FormatSvgFigure(const std::vector<Chart>& charts, std::string_view title) {
  const std::size_t columns = charts.size() > 1 ? 2 : 1;
  const auto pixels = [](std::size_t count, double size) {
    return static_cast<double>(count) * size;
  };
  std::string svg;
  for (std::size_t i = 0; i < charts.size(); ++i) {
    svg +=
        fmt::format("<g transform='translate({} {})'>\n{}</g>\n", pixels(i % columns, kChartWidth),
                    pixels(i / columns, kChartHeight), DrawChart(charts[i]));
  }
  return SvgDocument(pixels(columns, kChartWidth),
                     pixels((charts.size() + columns - 1) / columns, kChartHeight), title, svg);
}

std::string_view SeriesColour(std::size_t index) {
  constexpr std::array<std::string_view, kSeriesColours> kColours = {
      "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999999"};
  return kColours.at(index % kColours.size());
}

std::string SvgDocument(double width, double height, std::string_view title,
                        std::string_view body) {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='Helvetica, Arial, sans-serif' font-size='12'>\n<title>{2}</title>\n"
      "<rect width='100%' height='100%' fill='white'/>\n{3}</svg>\n",
      width, height, EscapeMarkup(title), body);
}

std::string SvgText(double x, double y, std::string_view text, std::string_view anchor,
                    std::string_view attributes) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'{}>{}</text>\n", x, y, anchor,
                     attributes, EscapeMarkup(text));
}

std::string EscapeMarkup(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool isMarkup = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    escaped += isMarkup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

}  // namespace railyard
