#include "tools/chart/inline-chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "tools/chart/chart-layout.h"

// Values are placed in percent of the plot, so that the browser fits them to its width.

namespace railyard {
namespace {

/// Leaves out the middle of a name that a phone has no room for.
std::string Abbreviated(const std::string& text) {
  std::vector<std::size_t> letters;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool continuesUtf8 = (static_cast<unsigned char>(text[i]) & 0xc0U) == 0x80;
    if (!continuesUtf8) letters.push_back(i);
  }
  if (letters.size() <= 48) return text;
  return text.substr(0, letters[22]) + "…" + text.substr(letters[letters.size() - 25]);
}

std::string InlineBottomAxis(const std::vector<ChartTick>& ticks, std::string_view title) {
  constexpr std::size_t kMostTicksOnAPhone = 5;
  const std::size_t stride = (ticks.size() + kMostTicksOnAPhone - 1) / kMostTicksOnAPhone;
  std::string svg;
  for (std::size_t i = 0; i < ticks.size(); ++i) {
    svg += fmt::format(
        "<svg class='tick{0}' data-x='{1:.2f}' x='{1:.2f}%'><line y2='100%'/>"
        "<text y='100%' dy='16'>{2}</text></svg>",
        i % stride == 0 ? "" : " minor", ticks[i].position, EscapeMarkup(ticks[i].label));
  }
  return svg + fmt::format("<text x='50%' y='100%' dy='34'>{}</text>", EscapeMarkup(title));
}

std::string InlineLeftAxis(const std::vector<ChartTick>& ticks, std::string_view title) {
  std::string svg;
  for (const auto& [y, label] : ticks) {
    svg += fmt::format("<svg class='tick' data-y='{:.2f}' y='{:.2f}%'><line x2='100%'/>{}</svg>",
                       100 - y, y, SvgText(-6, 4, label, "end"));
  }
  return svg + fmt::format("<svg y='50%'>{}</svg>",
                           SvgText(0, -68, title, "middle", " transform='rotate(-90)'"));
}

/// A polyline takes no percentages, so it has a stretched square of its own.
std::string InlineLine(const Chart& chart, const ChartLayout& layout, std::size_t series) {
  constexpr std::size_t kMostDots = 64;
  constexpr std::array kStyleNames = {"solid", "dashed", "filled"};
  const ChartSeries::Style style = chart.series[series].style;
  std::string corners;
  std::string values;
  std::string dots;
  for (const ChartLayout::Mark& mark : layout.marks[series]) {
    corners += fmt::format("{:.2f},{:.1f} ", mark.x, mark.y);
    values += fmt::format("{}: {}|", mark.label, layout.y.Label(mark.point->y));
    if (style != ChartSeries::Style::Solid || layout.marks[series].size() > kMostDots) continue;
    dots += fmt::format("<circle cx='{:.2f}%' cy='{:.1f}%' r='3'/>", mark.x, mark.y);
  }
  return fmt::format(
      "<svg viewBox='0 0 100 100' preserveAspectRatio='none'>"
      "<polyline class='{}' points='{}' data-values='{}'/></svg>{}",
      kStyleNames.at(static_cast<std::size_t>(style)), corners, EscapeMarkup(values), dots);
}

std::string InlineBars(const ChartLayout& layout, std::size_t series) {
  std::string svg;
  for (const ChartLayout::Mark& mark : layout.marks[series]) {
    svg += fmt::format(
        "<rect x='{:.2f}%' y='{:.1f}' width='{:.2f}%' height='{:.1f}' data-value='{}{}{}'/>",
        std::min(mark.base, mark.y), mark.x, std::abs(mark.y - mark.base), layout.barWidth - 1,
        EscapeMarkup(mark.label), mark.label.empty() ? "" : ": ",
        EscapeMarkup(layout.y.Label(mark.point->y)));
  }
  return svg;
}

std::string ColourOfSeries(const Chart& chart, std::size_t series) {
  const std::string& own = chart.series[series].colour;
  return own.empty() ? PageColour(series) : own;
}

std::string InlineLegend(const Chart& chart) {
  if (chart.series.size() < 2 && !chart.isStacked) return "";
  std::string buttons;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const bool isDashed = chart.series[i].style == ChartSeries::Style::Dashed;
    buttons += fmt::format("<button aria-pressed='true'><i style='color:{}'{}></i>{}</button>",
                           ColourOfSeries(chart, i), isDashed ? " class='dashed'" : "",
                           EscapeMarkup(chart.series[i].name));
  }
  return fmt::format("<figcaption>{}</figcaption>", buttons);
}

/// The rows of a bar chart, in pixels. Each has its name above its bars.
struct BarRows {
  explicit BarRows(const Chart& chart) {
    std::set<std::string> names;
    for (const ChartSeries& series : chart.series) {
      for (const ChartPoint& point : series.points) names.insert(point.x);
    }
    const double bars = chart.isStacked ? 1 : static_cast<double>(chart.series.size());
    const double barWidth = std::max(9.0, 24 / std::max(bars, 1.0));
    const double top = names.contains("") ? 0 : 8;
    thickness = bars * barWidth;
    area = {top, top + (thickness + 26) * static_cast<double>(names.size()), 0, 100, barWidth};
  }

  double thickness = 0;
  PlotArea area;
};

}  // namespace

std::string FormatInlineChart(const Chart& chart, double lineHeight) {
  const bool isLines = chart.kind == Chart::Kind::Lines;
  const BarRows rows(chart);
  const ChartLayout layout = LayOutChart(chart, isLines ? PlotArea{0, 100, 100, 0} : rows.area);
  const std::string& bottomTitle = isLines ? chart.x.label : chart.y.label;
  std::string svg = InlineBottomAxis(isLines ? layout.xTicks : layout.y.Ticks(), bottomTitle);
  if (isLines) {
    svg += InlineLeftAxis(layout.y.Ticks(), chart.y.label);
  } else {
    for (const auto& [middle, name] : layout.xTicks) {
      svg += SvgText(3, middle - rows.thickness / 2 - 5, Abbreviated(name), "start");
    }
  }
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    svg += fmt::format("<svg class='series' data-name='{}' style='color:{}'>{}</svg>",
                       EscapeMarkup(chart.series[i].name), ColourOfSeries(chart, i),
                       isLines ? InlineLine(chart, layout, i) : InlineBars(layout, i));
  }
  return fmt::format("<svg class='{}{}{}' role='img' aria-label='{}' height='{}'>{}</svg>{}",
                     isLines ? "lines" : "bars", chart.isStacked ? " stacked" : "",
                     bottomTitle.empty() ? "" : " titled", EscapeMarkup(chart.title),
                     isLines ? lineHeight : rows.area.lastX, svg, InlineLegend(chart));
}

std::string PageColour(std::size_t index) {
  constexpr std::size_t kPageColours = 8;
  return fmt::format("var(--series{})", index % kPageColours);
}

}  // namespace railyard
