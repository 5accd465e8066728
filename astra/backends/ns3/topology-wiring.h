#pragma once

#include <cstdint>
#include <vector>

#include "astra/records/topology-record.h"
#include "astra/system/wiring.h"

namespace ns3 {
struct FabricTopology;
}

namespace railyard {

/// The topology's ids of a wiring's nodes: the GPUs, the NVSwitches, and then the switches.
std::vector<std::uint32_t> NodesInWiringOrder(const ns3::FabricTopology& topology);

Wiring WiringOf(const ns3::FabricTopology& topology);

TopologyRecord RecordOfTopology(const ns3::FabricTopology& topology);

}  // namespace railyard
