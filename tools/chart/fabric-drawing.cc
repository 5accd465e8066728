#include "tools/chart/fabric-drawing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "common/units.h"
#include "tools/chart/fabric-layout.h"
#include "tools/chart/svg-chart.h"

namespace railyard {
namespace {

constexpr double kFabricHeadHeight = 44;

/// The edges that share a colour and a gap between rows. An edge shows its slowest link.
struct EdgeBundle {
  std::size_t count = 0;
  std::string markup;
};

/// The most common rates come first.
std::vector<std::uint64_t> RatesByUse(const ns3::FabricTopology& topology) {
  std::map<std::uint64_t, std::size_t> uses;
  for (const ns3::FabricLink& link : topology.links) ++uses[link.rateBps];
  std::vector<std::uint64_t> rates;
  rates.reserve(uses.size());
  for (const auto& [rate, count] : uses) rates.push_back(rate);
  std::stable_sort(rates.begin(), rates.end(), [&](auto a, auto b) { return uses[a] > uses[b]; });
  return rates;
}

/// Rates beyond the palette share its last colour.
std::size_t ColourOfRate(const std::vector<std::uint64_t>& rates, std::uint64_t rateBps) {
  const auto named =
      rates.begin() + static_cast<std::ptrdiff_t>(std::min(rates.size(), kSeriesColours - 1));
  return static_cast<std::size_t>(std::find(rates.begin(), named, rateBps) - rates.begin());
}

std::string DrawFabricEdges(const ns3::FabricTopology& topology, const FabricLayout& layout,
                            const std::vector<std::uint64_t>& rates) {
  std::map<std::pair<std::size_t, Tier>, EdgeBundle> bundles;
  for (const FabricLayout::Edge& edge : layout.edges) {
    std::uint64_t slowestBps = ~std::uint64_t{0};
    for (const std::uint32_t link : edge.links) {
      slowestBps = std::min(slowestBps, topology.links[link].rateBps);
    }
    EdgeBundle& bundle = bundles[{ColourOfRate(rates, slowestBps),
                                  layout.boxes[edge.a].tier + layout.boxes[edge.b].tier}];
    ++bundle.count;
    bundle.markup += fmt::format("<path d='{}'/>", edge.path);
  }
  std::string svg;
  for (const auto& [key, bundle] : bundles) {
    // Crowds fade, so that their pattern shows and a rare link stands out.
    const double weight = std::min(1.0, 7 / std::sqrt(static_cast<double>(bundle.count)));
    svg += fmt::format(
        "<g fill='none' stroke='{}' stroke-opacity='{:.2f}' stroke-width='{:.2f}'>{}</g>\n",
        SeriesColour(key.first), weight, 0.5 + 0.8 * weight, bundle.markup);
  }
  return svg;
}

std::string DrawFabricBox(const FabricLayout::Box& box) {
  constexpr double kDigitWidth = 5.6;
  const bool isGpu = box.tier == kGpuTier;
  std::string svg = fmt::format(
      "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{}' rx='2' fill='{}'>"
      "<title>{}</title></rect>\n",
      box.x - box.width / 2, box.y - box.height / 2, box.width, box.height,
      isGpu ? "#c5ced8" : "#34404d", box.name);
  const std::string id = std::to_string(box.nodes.front());
  if (box.nodes.size() > 1 || kDigitWidth * static_cast<double>(id.size()) > box.width) return svg;
  return svg + SvgText(box.x, box.y + 3.5, id, "middle",
                       isGpu ? " font-size='9'" : " font-size='9' fill='white'");
}

std::string DrawRateLegend(const std::vector<std::uint64_t>& rates, double right) {
  constexpr double kEntryWidth = 112;
  const std::size_t entries = std::min(rates.size(), kSeriesColours);
  std::string svg;
  for (std::size_t i = 0; i < entries; ++i) {
    const double x = right - kEntryWidth * static_cast<double>(entries - i);
    svg += fmt::format("<path d='M{} 22h18' stroke='{}' stroke-width='3'/>\n", x, SeriesColour(i));
    svg += SvgText(x + 23, 26, i + 1 == kSeriesColours ? "other rates" : FormatRate(rates[i]),
                   "start");
  }
  return svg;
}

}  // namespace

std::string DrawFabric(const ns3::FabricTopology& topology, std::string_view title) {
  const FabricLayout layout = LayOutFabric(topology);
  const std::vector<std::uint64_t> rates = RatesByUse(topology);
  std::string svg = DrawFabricEdges(topology, layout, rates);
  for (const FabricLayout::Box& box : layout.boxes) svg += DrawFabricBox(box);
  for (const FabricLayout::Row& row : layout.rows) {
    svg += SvgText(10, row.y + 4, row.label, "start");
    if (row.note.empty()) continue;
    svg += SvgText(10, row.y + 18, row.note, "start", " font-size='10' fill='#666'");
  }
  return SvgDocument(
      layout.width, kFabricHeadHeight + layout.height + 10, title,
      fmt::format("{}{}<g transform='translate(0 {})'>\n{}</g>\n",
                  SvgText(10, 26, title, "start", " font-size='15' font-weight='bold'"),
                  DrawRateLegend(rates, layout.width), kFabricHeadHeight, svg));
}

}  // namespace railyard
