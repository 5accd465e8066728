#include "tools/report/time-chart.h"

#include <array>
#include <numbers>

#include <fmt/core.h>

#include "tools/chart/svg-chart.h"

namespace railyard {
namespace {

/// By ChartLanguage.
using Translated = std::array<std::string_view, 2>;

struct Slice {
  Picoseconds LayerTable::*time;
  Translated label;
  /// Its index for SeriesColour.
  std::size_t colour;
};

constexpr std::array<Slice, 7> kSlices = {{
    {&LayerTable::compute, {"Compute", "計算"}, 0},
    {&LayerTable::exposedTp, {"Exposed TP", "露出 TP 通信"}, 4},
    {&LayerTable::exposedEp, {"Exposed EP", "露出 EP 通信"}, 2},
    {&LayerTable::exposedDp, {"Exposed DP", "露出 DP 通信"}, 1},
    {&LayerTable::exposedDpEp, {"Exposed DP_EP", "露出 DP_EP 通信"}, 3},
    {&LayerTable::exposedPp, {"Exposed PP", "露出 PP 通信"}, 5},
    {&LayerTable::bubble, {"Pipeline bubble", "パイプラインバブル"}, 6},
}};

/// The part of the ring from `begin` to `begin + share` of a turn, clockwise from the top.
std::string RingSegment(const Slice& slice, std::string_view label, double begin, double share) {
  constexpr double kRadius = 110;
  constexpr double kTurn = 2 * std::numbers::pi * kRadius;
  return fmt::format(
      R"svg(<circle cx="150" cy="150" r="{}" fill="none" stroke="{}" stroke-width="60" )svg"
      R"svg(stroke-dasharray="{:.2f} {:.2f}" transform="rotate({:.3f} 150 150)">)svg"
      "<title>{}</title></circle>\n",
      kRadius, SeriesColour(slice.colour), share * kTurn, kTurn, begin * 360 - 90, label);
}

std::string LegendLine(const Slice& slice, std::string_view label, int y, Picoseconds time,
                       double share) {
  return SvgBox(330, y - 12, 14, 14, SeriesColour(slice.colour)) + SvgText(354, y, label, "start") +
         SvgText(630, y, fmt::format("{:.0f} µs", ToMicroseconds(time)), "end") +
         SvgText(710, y, fmt::format("{:.2f}%", 100 * share), "end");
}

}  // namespace

std::string FormatTimeChart(const LayerTable& table, std::string_view title,
                            ChartLanguage language) {
  const auto index = static_cast<std::size_t>(language);
  std::string shapes;
  double begin = 0;
  int y = 65;
  for (const Slice& slice : kSlices) {
    const Picoseconds time = table.*slice.time;
    const double share = time > 0 ? ToMicroseconds(time) / ToMicroseconds(table.total) : 0;
    if (time > 0) shapes += RingSegment(slice, slice.label.at(index), begin, share);
    shapes += LegendLine(slice, slice.label.at(index), y, time, share);
    begin += share;
    y += 30;
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="{0}">
<head><meta charset="utf-8"><title>{1}</title></head>
<body style="font-family: sans-serif; max-width: 48em; margin: 3em auto">
<h1 style="font-size: 1.2em; overflow-wrap: anywhere">{1}</h1>
<svg viewBox="0 0 720 300" font-family="sans-serif" font-size="15">
{2}<text x="150" y="140" text-anchor="middle">{3}</text>
<text x="150" y="168" text-anchor="middle" font-size="24">{4}</text>
</svg>
</body>
</html>
)",
                     Translated{"en", "ja"}.at(index), EscapeMarkup(title), shapes,
                     Translated{"Total time", "合計時間"}.at(index), FormatDuration(table.total));
}

}  // namespace railyard
