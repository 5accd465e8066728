#pragma once

#include <cstdint>
#include <vector>

#include "astra/workload/graph/quantisation.h"
#include "astra/workload/graph/task-graph.h"
#include "astra/workload/traces/replay-program.h"
#include "astra/workload/traces/trace-matching.h"

namespace railyard {

struct ReplayOptions {
  std::uint32_t ranks = 1;
  ReplayOrder order;
  /// Evens out the splits of each all_to_allv.
  bool rebalance = false;
  Quantisation quantisation;
};

/// The task graph of a replay, with the way back to the traces.
struct ReplayGraph {
  MatchedTraces matched;
  ReplayOrder order;
  TaskGraph graph;
  /// These two are by program, as `matched.parts` is.
  std::vector<std::vector<ReplayStep>> steps;
  std::vector<TaskId> timedStarts;
  bool anyIsQuantised = false;

  /// Null for an operation of the warm-up, and for a barrier that the replay added.
  const MatchedOperation* TimedSource(std::uint32_t operation) const;
};

/// Throws InputError if ranks do not match, would wait for each other for ever, or have no trace.
/// `set` must outlive the result.
ReplayGraph BuildReplayGraph(const TraceSet& set, const ReplayOptions& options);

}  // namespace railyard
