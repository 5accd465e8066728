#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>

#include "astra/workload/traces/rank-trace.h"

namespace railyard {

/// Something that a profiler saw on a GPU.
struct GpuActivity {
  Picoseconds start = 0;
  Picoseconds end = 0;
  /// None for a call that the host made, and whose kernel was not recorded. Nothing waits for it.
  std::optional<std::int64_t> stream;
  /// Rises with the order in which the host launched them.
  std::int64_t launch = 0;
  std::uint32_t position = 0;
  /// None for compute, and several for a kernel that runs a batch of calls.
  std::span<const TraceEntry> communications;
};

/// Adds the activities to a trace with the dependencies and idle times that their order implies.
/// If every communication takes as long as it was measured to, the recording comes back.
void AppendGpuTimeline(std::deque<GpuActivity> activities, RankTrace& trace);

}  // namespace railyard
