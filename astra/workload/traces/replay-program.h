#pragma once

#include <cstdint>
#include <vector>

#include "astra/workload/graph/task-graph.h"
#include "astra/workload/traces/trace-matching.h"

namespace railyard {

/// How the ranks go through their traces.
struct ReplayOrder {
  /// Each entry of a trace without dependencies ends before the next starts.
  bool blocking = true;
  /// No entry starts before its recorded time.
  bool useTimestamps = false;
  /// A first pass of the communications alone.
  bool warmUp = false;
  std::uint32_t replays = 1;
  /// The ranks are processes, which can only meet by sending messages.
  bool realBarriers = false;
  /// Even in a blocking replay, a message that is posted or has a wait is open until that wait.
  bool messagesEndAtWaits = false;

  std::uint32_t FirstTimedPass() const { return warmUp ? 1 : 0; }
  std::uint32_t Passes() const { return FirstTimedPass() + replays; }
};

/// An entry that a rank replays in one pass.
struct ReplayStep {
  const TraceEntry* entry = nullptr;
  std::uint32_t pass = 0;
  TaskId task = 0;
  /// Of a wait: the task at whose end it begins.
  TaskId previous = 0;
};

struct ReplayProgram {
  Program program;
  std::vector<ReplayStep> steps;
  /// The task at whose end the first timed pass begins.
  TaskId timedStart = 0;
  std::uint32_t barriers = 0;
};

/// The graph's operations are to be the matched ones for each pass in turn, and then the barriers.
/// Throws InputError if the part alone would outlast the clock.
ReplayProgram BuildReplayProgram(const MatchedTraces& matched, const RankPart& part,
                                 const ReplayOrder& order);

}  // namespace railyard
