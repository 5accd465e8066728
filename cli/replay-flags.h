#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "astra/workload/traces/replay-graph.h"
#include "astra/workload/traces/trace-set.h"
#include "cli/param-flags.h"
#include "cli/shell/command-line.h"
#include "cli/simulation.h"

namespace railyard {

struct ReplayFlags {
  ParamOptions param;
  TraceSource source;
  /// Empty if any format will do.
  std::string traceType;
  bool dryRun = false;
  bool autoShrink = false;
  std::optional<std::uint32_t> ranks;
  /// 0 keeps all.
  std::uint64_t mostEntries = 0;
  /// None allows all.
  std::optional<Fields> allowedOperations;
  /// None leaves it to the back end.
  std::optional<bool> warmUp;
  /// Without the ranks, and what depends on the back end.
  ReplayOptions replay;
  /// 0 times no batches.
  std::uint64_t batchLength = 0;
  /// Empty writes no replayed traces.
  std::string outputPath;
  /// None for all.
  std::optional<Fields> outputRanks;
};

void DeclareReplayFlags(CommandLine& line);
ReplayFlags ReadReplayFlags(const CommandLine& line);

/// Decides how many ranks replay, and fits the traces to them. The network is built here.
std::uint32_t FitToNetwork(TraceSet& set, const ReplayFlags& flags, Simulation& simulation);

}  // namespace railyard
