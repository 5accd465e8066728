#pragma once

#include <cstdint>
#include <vector>

#include "astra/records/network-record.h"
#include "common/units.h"

namespace railyard {

/// The slowdowns of the finished flows in a range of sizes.
struct SlowdownRecord {
  /// The smallest and the largest of them.
  std::uint64_t leastBytes = 0;
  std::uint64_t mostBytes = 0;
  std::uint64_t flows = 0;
  double mean = 0;
  double p50 = 0;
  double p95 = 0;
  double p99 = 0;
  double most = 0;
};

/// What became of the flows of a flow file or of the generators.
struct TrafficRecord {
  std::uint64_t started = 0;
  /// The rest describe those that finished.
  SlowdownRecord slowdown;
  Picoseconds meanDuration = 0;
  Picoseconds longestDuration = 0;
  std::vector<double> slowdowns;
  /// A row for each twentieth of them by size.
  std::vector<SlowdownRecord> bySize;
  /// A few thousand at most.
  std::vector<FlowRecord> longest;
};

}  // namespace railyard
