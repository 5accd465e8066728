#pragma once

#include <vector>

#include "astra/records/bench-record.h"
#include "astra/system/graph-runner.h"
#include "astra/workload/bench/bench-graph.h"

namespace railyard {

/// The measurements that ran to their end, from a run that timed every rank.
std::vector<BenchRecord> TabulateBench(const BenchGraph& bench, const GraphResult& result);

}  // namespace railyard
