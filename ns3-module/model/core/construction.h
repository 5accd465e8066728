#pragma once

#include <string>
#include <vector>

#include "network.h"

namespace ns3::fabric {

/// Gives a new network its frame sizes, ports, buffers, ECN thresholds and windows. Returns what it
/// had to assume, and throws BufferTooSmall if a switch cannot hold its headroom.
std::vector<std::string> Construct(Network& net, const FabricTopology& topology,
                                   const FabricEcnMap& ecnMap);

}  // namespace ns3::fabric
