#pragma once

#include <cstdint>

#include "ns3/fabric-topology.h"

namespace railyard {

/// The most that the first `gpus` GPUs can send to all the others, over any paths.
double MaxFlowFromFirstGpusBps(const ns3::FabricTopology& topology, std::uint64_t gpus);

}  // namespace railyard
