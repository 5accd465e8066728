#pragma once

#include <cstdint>
#include <vector>

#include "ns3/fabric-topology.h"

namespace railyard {

/// For each node, a number that it shares with exactly those that links join it to, directly or
/// not. Since GPUs relay, those are the nodes that it can reach.
std::vector<std::uint32_t> PartOfEachNode(const ns3::FabricTopology& topology);

}  // namespace railyard
