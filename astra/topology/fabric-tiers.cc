#include "astra/topology/fabric-tiers.h"

#include <algorithm>
#include <array>
#include <limits>

namespace railyard {

std::vector<Tier> InferTiers(const ns3::FabricTopology& topology) {
  constexpr Tier kUnreached = std::numeric_limits<Tier>::max();
  std::vector<std::vector<std::uint32_t>> neighbours(topology.nodes.size());
  for (const ns3::FabricLink& link : topology.links) {
    neighbours[link.a].push_back(link.b);
    neighbours[link.b].push_back(link.a);
  }
  std::vector<Tier> tiers(topology.nodes.size(), kUnreached);
  std::vector<std::uint32_t> reached;
  for (std::uint32_t node = 0; node < topology.nodes.size(); ++node) {
    if (topology.nodes[node] == ns3::FabricNodeKind::NvSwitch) tiers[node] = kNvSwitchTier;
    if (topology.nodes[node] != ns3::FabricNodeKind::Host) continue;
    tiers[node] = kGpuTier;
    reached.push_back(node);
  }
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const std::uint32_t next : neighbours[reached[i]]) {
      if (tiers[next] != kUnreached) continue;
      tiers[next] = tiers[reached[i]] + 1;
      reached.push_back(next);
    }
  }
  std::replace(tiers.begin(), tiers.end(), kUnreached, kTorTier);
  return tiers;
}

std::string TierName(Tier tier) {
  constexpr std::array kNames = {"NVSwitch", "GPU", "ToR", "spine", "core"};
  const auto index = static_cast<std::size_t>(tier) + 1;
  return index < kNames.size() ? kNames.at(index) : "tier " + std::to_string(tier);
}

std::string LinkTierName(Tier a, Tier b) {
  const auto [lower, upper] = std::minmax(a, b);
  if (lower == kNvSwitchTier) return TierName(upper) + "-" + TierName(lower);
  return TierName(lower) + "-" + TierName(upper);
}

}  // namespace railyard
