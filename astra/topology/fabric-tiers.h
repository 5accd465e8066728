#pragma once

#include <string>
#include <vector>

#include "ns3/fabric-topology.h"

namespace railyard {

/// A switch's tier is the number of links between it and the nearest GPU: 1 for a ToR, 2 for a
/// spine. GPUs lie below them, and NVSwitches below the GPUs.
using Tier = int;

inline constexpr Tier kNvSwitchTier = -1;
inline constexpr Tier kGpuTier = 0;
inline constexpr Tier kTorTier = 1;

/// By node. A switch that no GPU reaches counts as a ToR.
std::vector<Tier> InferTiers(const ns3::FabricTopology& topology);

/// "NVSwitch", "GPU", "ToR", "spine", "core", and then "tier 4".
std::string TierName(Tier tier);
/// The links between two tiers, in either order: "GPU-NVSwitch", "ToR-spine".
std::string LinkTierName(Tier a, Tier b);

}  // namespace railyard
