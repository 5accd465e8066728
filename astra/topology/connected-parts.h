#pragma once

#include <cstdint>
#include <vector>

#include "astra/records/topology-record.h"

namespace railyard {

/// For each node, a number that it shares with exactly those that links join it to, directly or
/// not. Since GPUs relay, those are the nodes that it can reach.
std::vector<std::uint32_t> PartOfEachNode(const TopologyRecord& topology);

}  // namespace railyard
