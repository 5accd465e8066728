#include "tools/chart/svg-chart.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "tools/chart/chart-layout.h"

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
constexpr double kWidestFigureBar = 56;

std::string SvgLine(double x1, double y1, double x2, double y2, std::string_view colour) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}'/>\n", x1, y1, x2, y2,
                     colour);
}

std::string SvgDiamond(double x, double y) {
  return fmt::format(
      "<path d='M{:.1f} {:.1f}m0 -5l5 5l-5 5l-5 -5z' fill='white' stroke='black'/>\n", x, y);
}

std::string DrawReference(const ChartPoint& point, double xPixel, const ChartScale& y) {
  if (!point.reference || !y.Shows(*point.reference)) return "";
  return SvgDiamond(xPixel, y.Position(*point.reference));
}

std::string DrawErrorBar(const ChartPoint& point, double xPixel, const ChartScale& y,
                         std::string_view colour) {
  const auto [low, high] = ErrorBarEnds(point);
  if (point.margin == 0 || !y.Shows(low)) return "";
  return fmt::format("<path d='M{:.1f} {:.1f}h-3h6h-3V{:.1f}h-3h6' fill='none' stroke='{}'/>\n",
                     xPixel, y.Position(low), y.Position(high), colour);
}

std::string DrawLine(const Chart& chart, const ChartLayout& layout, std::size_t series) {
  constexpr std::size_t kMostMarkedPoints = 25;
  const std::string_view colour = SeriesColour(series);
  std::string corners;
  std::string marks;
  for (const ChartLayout::Mark& mark : layout.marks[series]) {
    corners += fmt::format("{:.1f},{:.1f} ", mark.x, mark.y);
    marks += DrawReference(*mark.point, mark.x, layout.y) +
             DrawErrorBar(*mark.point, mark.x, layout.y, colour);
    if (chart.series[series].points.size() > kMostMarkedPoints) continue;
    marks += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.5' fill='{}'/>\n", mark.x, mark.y,
                         colour);
  }
  return fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='1.6'/>\n{}",
                     corners, colour, marks);
}

std::string DrawBars(const ChartLayout& layout, std::size_t series) {
  std::string svg;
  for (const ChartLayout::Mark& mark : layout.marks[series]) {
    const auto [top, bottom] = std::minmax(mark.y, mark.base);
    svg += SvgBox(mark.x + 1, top, layout.barWidth - 2, bottom - top, SeriesColour(series));
    svg += DrawReference(*mark.point, mark.x + layout.barWidth / 2, layout.y);
    svg += DrawErrorBar(*mark.point, mark.x + layout.barWidth / 2, layout.y, "black");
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
  const auto hasReference = [](const ChartSeries& series) {
    return std::ranges::any_of(series.points,
                               [](const auto& p) { return p.reference.has_value(); });
  };
  if (std::ranges::any_of(chart.series, hasReference)) {
    svg += SvgDiamond(x + 5, kBaseline - 4);
    name(chart.referenceName);
  }
  return svg;
}

std::string DrawChart(const Chart& chart) {
  const ChartLayout layout =
      LayOutChart(chart, {kPlotLeft, kPlotRight, kPlotBottom, kPlotTop, kWidestFigureBar});
  const bool isLines = chart.kind == Chart::Kind::Lines;
  std::string svg =
      SvgText(kPlotMiddle, 24, chart.title, "middle", " font-size='13' font-weight='bold'");
  for (const auto& [y, label] : layout.y.Ticks()) {
    svg += SvgLine(kPlotLeft, y, kPlotRight, y, "#e0e0e0");
    svg += SvgText(kPlotLeft - 6, y + 4, label, "end");
  }
  svg += SvgLine(kPlotLeft, kPlotTop, kPlotLeft, kPlotBottom, "black");
  svg += SvgLine(kPlotLeft, kPlotBottom, kPlotRight, kPlotBottom, "black");
  for (const auto& [x, label] : layout.xTicks) {
    if (isLines) svg += SvgLine(x, kPlotBottom, x, kPlotBottom + 4, "black");
    svg += SvgText(x, kPlotBottom + 18, label, "middle");
  }
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    svg += isLines ? DrawLine(chart, layout, i) : DrawBars(layout, i);
  }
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

std::string SvgBox(double x, double y, double width, double height, std::string_view colour) {
  return fmt::format("<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'/>\n", x,
                     y, width, height, colour);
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
