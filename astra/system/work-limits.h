#pragma once

#include "astra/workload/graph/task-graph.h"

namespace railyard {

/// Throws InputError for a graph that is too much even to plan, or whose bytes or chunks the
/// counters cannot hold. It looks at no more than the sizes of the operations and groups.
/// `isSliced` says that its collectives are cut into slices of a fixed size, as NCCL's are.
void RequireWithinLimits(const TaskGraph& graph, bool isSliced);

}  // namespace railyard
