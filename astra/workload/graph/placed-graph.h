#pragma once

#include <cstdint>

#include "astra/workload/graph/task-graph.h"

namespace railyard {

/// Bounds a graph's memory to a few gigabytes.
inline constexpr std::uint64_t kMostTasks = 10'000'000;

/// Adds a job's own graph to `placed`, whose ranks are the cluster's GPUs. The job's rank r becomes
/// `allocation.ranks[r]`, which must be idle so far, and runs its program `iterations` times over.
/// Throws InputError if that makes more than kMostTasks.
void AddJob(TaskGraph& placed, const TaskGraph& job, TaskGraph::Job allocation,
            std::uint32_t iterations);

}  // namespace railyard
