#pragma once

#include <string>
#include <vector>

#include "common/error.h"
#include "network.h"

namespace ns3::fabric {

class BufferTooSmall : public railyard::InputError {
 public:
  using InputError::InputError;
};

/// Gives a new network its frame sizes, ports, buffers, ECN thresholds and windows. Returns what it
/// had to assume, and throws BufferTooSmall if a switch cannot hold its headroom.
std::vector<std::string> Construct(Network& net, const FabricTopology& topology,
                                   const FabricEcnMap& ecnMap);

/// Those that a fabric of this topology would have.
PathLimits PathLimitsOf(const FabricTopology& topology, std::uint32_t payloadBytes);

}  // namespace ns3::fabric
