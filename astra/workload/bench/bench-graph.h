#pragma once

#include <cstdint>
#include <vector>

#include "astra/workload/bench/bench-cases.h"
#include "astra/workload/graph/task-graph.h"

namespace railyard {

/// A benchmark as a task graph. A task has the same number in every program.
struct BenchGraph {
  /// Time that counts: from the end of one task, at which the ranks meet, to the end of another.
  struct Span {
    TaskId meeting = 0;
    TaskId last = 0;
  };

  struct Measurement {
    BenchCase what;
    std::vector<Span> spans;
    /// The timed iterations that did not run, and the task after which the last that ran began.
    std::uint32_t extrapolated = 0;
    TaskId beforeLast = 0;
    /// The time of all iterations, divided by this, gives that of one collective or message.
    std::uint64_t repeats = 0;
  };

  TaskGraph graph;
  std::vector<Measurement> measurements;
};

/// Throws InputError for a benchmark with more repeats than memory should be asked to hold.
BenchGraph BuildBenchGraph(const BenchSpec& spec, Log& log);

}  // namespace railyard
