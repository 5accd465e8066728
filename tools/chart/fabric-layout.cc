#include "tools/chart/fabric-layout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

constexpr double kLayoutWidth = 1100;
constexpr double kRowLeft = 120;
constexpr double kRowWidth = kLayoutWidth - kRowLeft - 12;
constexpr double kBoxHeight = 18;
constexpr double kHighestArc = 90;
/// A chain of switches has as many tiers as nodes. Those from here on share a row.
constexpr Tier kHighestDrawnTier = 6;

/// Powers of two keep the boxes in step with the segments and pods of most clusters.
std::size_t NodesToABox(std::size_t nodes, std::size_t unit, std::size_t mostBoxes) {
  std::size_t size = unit;
  while (nodes > size * mostBoxes) size *= 2;
  return size;
}

class FabricLayouter {
 public:
  explicit FabricLayouter(const ns3::FabricTopology& topology)
      : m_topology(topology), m_tiers(InferTiers(topology)) {
    for (std::uint32_t node = 0; node < m_tiers.size(); ++node) {
      m_tiers[node] = std::min(m_tiers[node], kHighestDrawnTier);
      m_nodesOfTier[m_tiers[node]].push_back(node);
    }
    m_layout.width = kLayoutWidth;
    m_layout.boxOfNode.resize(m_tiers.size());
  }

  FabricLayout LayOut() && {
    double y = 0;
    for (const auto& [tier, nodes] : m_nodesOfTier) {
      y += GapAbove(tier);
      AddRow(tier, nodes, y);
    }
    m_layout.height = y + kBoxHeight;
    AddEdges();
    return std::move(m_layout);
  }

 private:
  double GapAbove(Tier tier) const {
    if (!m_layout.rows.empty()) return tier == kNvSwitchTier ? 56 : 130;
    const bool hasArcs = std::any_of(
        m_topology.links.begin(), m_topology.links.end(),
        [&](const auto& link) { return m_tiers[link.a] == tier && m_tiers[link.b] == tier; });
    return kBoxHeight + (hasArcs ? kHighestArc : 0);
  }

  std::size_t BoxSizeOf(Tier tier, std::size_t nodes) const {
    constexpr std::size_t kMostWideBoxes = 64;
    constexpr std::size_t kMostNarrowBoxes = 128;
    if (nodes <= kMostWideBoxes) return 1;
    if (tier > kGpuTier) return NodesToABox(nodes, 1, kMostWideBoxes);
    const std::size_t gpus =
        m_nodesOfTier.contains(kGpuTier) ? m_nodesOfTier.at(kGpuTier).size() : 1;
    const std::size_t inServer = std::max<std::size_t>(1, nodes * m_topology.gpusPerServer / gpus);
    return NodesToABox(nodes, inServer, kMostNarrowBoxes);
  }

  void AddRow(Tier tier, const std::vector<std::uint32_t>& nodes, double y) {
    constexpr double kWidestBox = 44;
    const std::size_t size = BoxSizeOf(tier, nodes.size());
    const std::size_t boxes = (nodes.size() + size - 1) / size;
    const double pitch = kRowWidth / static_cast<double>(boxes);
    m_layout.rows.push_back({tier, y, CountOfTier(nodes.size(), tier),
                             size == 1 ? "" : fmt::format("{} to a box", size)});
    for (std::size_t i = 0; i < boxes; ++i) {
      FabricLayout::Box box{.x = kRowLeft + (static_cast<double>(i) + 0.5) * pitch,
                            .y = y,
                            .width = std::min(0.82 * pitch, kWidestBox),
                            .height = kBoxHeight,
                            .tier = tier};
      for (std::size_t j = i * size; j < std::min(nodes.size(), (i + 1) * size); ++j) {
        box.nodes.push_back(nodes[j]);
        m_layout.boxOfNode[nodes[j]] = static_cast<std::uint32_t>(m_layout.boxes.size());
      }
      box.name = box.nodes.size() == 1
                     ? fmt::format("{} {}", TierName(tier), box.nodes.front())
                     : fmt::format("{}: {} to {}", CountOfTier(box.nodes.size(), tier),
                                   box.nodes.front(), box.nodes.back());
      m_layout.boxes.push_back(std::move(box));
    }
  }

  /// `a` is the earlier box: higher up, or further left.
  static std::string PathBetween(const FabricLayout::Box& a, const FabricLayout::Box& b) {
    const double topOfB = b.y - b.height / 2;
    if (a.tier != b.tier) {
      return fmt::format("M{:.1f} {:.0f}L{:.1f} {:.0f}", a.x, a.y + a.height / 2, b.x, topOfB);
    }
    // The curve rises half as high as its control point.
    const double rise = 2 * kHighestArc * std::sqrt((b.x - a.x) / kRowWidth);
    return fmt::format("M{:.1f} {:.0f}Q{:.1f} {:.0f} {:.1f} {:.0f}", a.x, topOfB, (a.x + b.x) / 2,
                       topOfB - rise, b.x, topOfB);
  }

  void AddEdges() {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint32_t>> linksOfPair;
    for (std::uint32_t i = 0; i < m_topology.links.size(); ++i) {
      const std::uint32_t a = m_layout.boxOfNode[m_topology.links[i].a];
      const std::uint32_t b = m_layout.boxOfNode[m_topology.links[i].b];
      if (a != b) linksOfPair[std::minmax(a, b)].push_back(i);
    }
    for (auto& [pair, links] : linksOfPair) {
      const auto [a, b] = pair;
      m_layout.edges.push_back(
          {a, b, std::move(links), PathBetween(m_layout.boxes[a], m_layout.boxes[b])});
    }
  }

  const ns3::FabricTopology& m_topology;
  std::vector<Tier> m_tiers;
  std::map<Tier, std::vector<std::uint32_t>, std::greater<>> m_nodesOfTier;
  FabricLayout m_layout;
};

}  // namespace

FabricLayout LayOutFabric(const ns3::FabricTopology& topology) {
  return FabricLayouter(topology).LayOut();
}

std::string CountOfTier(std::size_t nodes, Tier tier) {
  std::string name = TierName(tier);
  if (name.starts_with("tier")) name += " switch";
  if (nodes != 1) name += name.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}", nodes, name);
}

}  // namespace railyard
