#pragma once

#include <cstdint>

#include "astra/records/topology-record.h"

namespace railyard {

/// The most that the first `gpus` GPUs can send to all the others, over any paths.
double MaxFlowFromFirstGpusBps(const TopologyRecord& topology, std::uint64_t gpus);

}  // namespace railyard
