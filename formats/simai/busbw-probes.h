#pragma once

#include <cstdint>
#include <vector>

#include "astra/workload/graph/task-graph.h"
#include "astra/workload/training/simai-workload.h"
#include "common/log.h"
#include "formats/simai/bus-bandwidths.h"
#include "formats/simai/collective-cost.h"

namespace railyard {

/// A job of one collective, run by all its groups at once, that measures one entry of a busbw.yaml.
struct BusbwProbe {
  BusbwKey key;
  TaskGraph graph;
};

/// A probe on `ranks` GPUs for each entry that the workload uses. It has the groups and the size of
/// the largest collective that the entry times, up to `mostBytes`. Groups that `ranks` cannot hold
/// shrink, with a warning.
std::vector<BusbwProbe> PlanBusbwProbes(const SimaiWorkload& workload,
                                        const Parallelism& parallelism, std::uint32_t ranks,
                                        std::uint64_t mostBytes, Log& log);

}  // namespace railyard
