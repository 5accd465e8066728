#pragma once

#include <cstdint>

#include "ns3/fabric-topology.h"

namespace railyard {

struct FabricDiameter {
  /// The longest of the shortest paths between two GPUs through Ethernet switches alone. In a
  /// fabric without such switches, the paths may pass through any node.
  std::uint32_t links = 0;
  /// Some GPUs have no such path.
  bool needsRelays = false;
  /// The sets of GPUs with no path of any kind between them; 1 in a whole fabric.
  std::uint32_t parts = 0;
};

FabricDiameter MeasureDiameter(const ns3::FabricTopology& topology);

}  // namespace railyard
