#pragma once

#include <string>
#include <vector>

#include "astra/simulation/scenario.h"
#include "astra/system/network-api.h"
#include "astra/workload/bench/bench-spec.h"

namespace railyard {

inline constexpr std::uint64_t kMostBenchSize = 1ULL << 40U;

/// Fits a scenario's BenchTraffic to `network`, and throws InputError if it cannot run there. Adds
/// to `idleFlags` those that this benchmark makes no use of.
BenchSpec PlanBench(const Scenario& scenario, const NetworkApi& network,
                    std::vector<std::string>& idleFlags);

}  // namespace railyard
