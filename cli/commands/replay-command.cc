#include <algorithm>
#include <iostream>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "astra/simulation/settings/job-settings.h"
#include "astra/system/graph-job.h"
#include "astra/system/replay-times.h"
#include "astra/workload/traces/trace-edits.h"
#include "cli/flags/flag-values.h"
#include "cli/replay-flags.h"
#include "cli/replayed-traces.h"
#include "cli/saved-file.h"
#include "cli/shell/command.h"
#include "cli/simulation.h"
#include "common/words.h"
#include "formats/param/replay-tables.h"
#include "formats/results/csv-tables.h"

namespace railyard {
namespace {

std::set<const TraceOperation*> ReadAllowedOperations(const Fields& list, Log& log) {
  std::vector<std::string> known;
  for (const TraceOperation& operation : TraceOperations()) known.emplace_back(operation.name);
  std::set<const TraceOperation*> allowed;
  for (const std::string& name : list.Words()) {
    if (const TraceOperation* operation = FindTraceOperation(name)) {
      allowed.insert(operation);
    } else {
      log.Warn(list.Where().Say(fmt::format("the unknown operation {} is ignored{}", Quoted(name),
                                            SuggestSpelling(name, known))));
    }
  }
  return allowed;
}

TraceSet LoadTraces(const ReplayFlags& flags, Log& log) {
  TraceSet set = ReadTraceSet(flags.source, log);
  const std::string_view format = set.traces.front().format;
  if (!flags.traceType.empty() && flags.traceType != format) {
    log.Warn(fmt::format("--trace-type: the trace is read as {}, which it is, and not as {}",
                         format, flags.traceType));
  }
  if (flags.mostEntries > 0) {
    for (RankTrace& trace : set.traces) KeepFirstEntries(trace, flags.mostEntries);
  }
  if (flags.allowedOperations) {
    const auto allowed = ReadAllowedOperations(*flags.allowedOperations, log);
    for (RankTrace& trace : set.traces) KeepOperations(trace, allowed);
  }
  return set;
}

/// The message of an error in matching the ranks, with the flag that may have caused it.
std::string ExplainMismatch(const InputError& error, const ReplayFlags& flags) {
  if (flags.mostEntries == 0) return error.what();
  return fmt::format(
      "{}\n--max-msg-cnt {} cuts each rank's trace, which can part a send from its "
      "receive or a group's members from each other; try another count",
      error.what(), flags.mostEntries);
}

ReplayGraph BuildOrExplain(const TraceSet& set, const ReplayFlags& flags) {
  const Activity building("building the task graph");
  try {
    return BuildReplayGraph(set, flags.replay);
  } catch (const InputError& error) {
    throw InputError(ExplainMismatch(error, flags));
  }
}

ExitStatus DescribeTraces(const ReplayFlags& flags) {
  Console console(flags.param.simulation.quiet);
  Log& log = console.GetLog();
  LoadSettings(flags.param.simulation, DeclareJobKeys, log);  // for the log's level
  TraceSet set = LoadTraces(flags, log);
  if (flags.autoShrink && flags.ranks) ShrinkTraces(set, *flags.ranks, log);
  NoteIdleFlags(flags.param);
  const std::vector<TraceSizes> sizes = TabulateSizes(set);
  std::cout << FormatMessageSizes(sizes.front()) << FormatTraceTotals(sizes) << std::flush;
  if (set.traces.size() == 1) return ExitStatus::Done;
  try {
    BuildReplayGraph(set,
                     {.ranks = set.RecordedRanks(), .order = {.blocking = flags.param.blocking}});
  } catch (const InputError& error) {
    log.Warn(fmt::format("a replay would be refused: {}", ExplainMismatch(error, flags)));
  }
  return ExitStatus::Done;
}

void FindFlagsIdleForTrace(const CommandLine& line, const TraceSet& set, ReplayFlags& flags) {
  std::vector<std::string>& idle = flags.param.idleFlags;
  const RankTrace& trace = set.traces.front();
  if (line.Has("--z") && trace.hasDependencies)
    idle.emplace_back("--z (the trace has dependencies)");
  const auto isTimed = [](const TraceEntry& entry) { return entry.startNs != kNotRecorded; };
  if (line.Has("--use-timestamp") && std::ranges::none_of(trace.entries, isTimed)) {
    idle.emplace_back("--use-timestamp (the trace has no start times)");
  }
  for (const std::string flag : {"--gpu-tflops", "--gpu-memory-gbs"}) {
    if (line.Has(flag) && std::ranges::none_of(set.traces, &RankTrace::hasModelledCompute)) {
      idle.push_back(flag + " (the trace has no gemm, emb_lookup or num_ops to time)");
    }
  }
}

void FindFlagsIdleForReplay(const ReplayGraph& replay, ReplayFlags& flags) {
  std::vector<std::string>& idle = flags.param.idleFlags;
  if (flags.warmUp == false && !replay.order.realBarriers) {
    idle.emplace_back("--no-warm-up (a simulation makes none)");
  }
  const Quantisation& quantisation = flags.replay.quantisation;
  if (quantisation.IsOn() && !replay.anyIsQuantised) {
    idle.push_back(
        fmt::format("--bitwidth (no operation is quantised: it must reduce or exchange float32, "
                    "and an all_to_allv must reach --quant-threshold {})",
                    quantisation.thresholdElements));
  }
}

std::vector<std::uint32_t> OutputRanksOf(const ReplayFlags& flags) {
  if (flags.outputPath.empty()) return {};
  if (auto list = flags.outputRanks) return ReadRankList(*list, flags.replay.ranks);
  std::vector<std::uint32_t> all(flags.replay.ranks);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::string ReportOnRankZero(const TraceSet& set, const ReplayTimes& times,
                             const ReplayFlags& flags) {
  const RankReplay replay = times.OfRank(0);
  return FormatMessageSizes(TabulateSizes(set).front()) + FormatReplayLatencies(replay) +
         (flags.batchLength > 0 ? FormatBatchLatencies(replay, flags.batchLength) : "") +
         FormatMeasuredComparison(replay) + '\n';
}

ExitStatus ReplayTraces(const CommandLine& line) {
  ReplayFlags flags = ReadReplayFlags(line);
  if (flags.dryRun) return DescribeTraces(flags);
  Simulation simulation(flags.param.simulation, DeclareJobKeys);
  WarnOfRepeatedSimulation(flags.param, simulation.GetLog());
  TraceSet set = LoadTraces(flags, simulation.GetLog());
  if (!flags.outputPath.empty() && set.traces.front().hasDependencies) {
    simulation.GetLog().Warn(
        "--output-path: the files leave out this trace's compute and "
        "dependencies, so replaying them gives other times");
  }
  flags.replay.ranks = FitToNetwork(set, flags, simulation);
  Backend& network = simulation.Network();
  // A simulated network has no connection to set up and no cache to fill.
  flags.replay.order.warmUp = flags.warmUp.value_or(network.MovesData());
  flags.replay.order.realBarriers = network.MovesData();
  const std::vector<std::uint32_t> outputRanks = OutputRanksOf(flags);
  const ReplayGraph replay = BuildOrExplain(set, flags);
  simulation.Paths().Require(replay.graph);
  JobOptions jobOptions =
      ReadJobOptions(simulation.GetSettings(), network.GetCluster(), simulation.GetLog());
  jobOptions.timeEveryRank = flags.replay.order.warmUp || !outputRanks.empty();
  jobOptions.checkResults = flags.param.checkResults;
  const GraphJob job(replay.graph, network.GetCluster(), jobOptions, simulation.GetLog());
  FindFlagsIdleForTrace(line, set, flags);
  FindFlagsIdleForReplay(replay, flags);
  NoteIdleFlags(flags.param);

  std::optional<ResultFolder> traceFolder;
  if (!outputRanks.empty() && simulation.Reports()) {
    RequireWritableFolder(flags.outputPath);
    ClaimReplayedTraces(outputRanks, traceFolder.emplace(flags.outputPath));
  }
  OutputFile& collectives = simulation.OpenResultFolder("replay").Add("collectives.csv");
  Forecast forecast(simulation, job, {.lessWork = "a part of the trace with --max-msg-cnt"});
  simulation.Watch(forecast);
  const GraphResult result = job.Run(network, forecast.Progress());
  if (!simulation.Reports()) return simulation.Conclude(result.record);

  const ReplayTimes times(replay, result);
  JobRecord record = times.Job();
  collectives.Write(FormatCollectivesCsv(record.collectives, true));
  const ExitStatus status =
      simulation.Conclude(std::move(record), ReportOnRankZero(set, times, flags));
  // They have no way to say that they are incomplete.
  if (traceFolder && status != ExitStatus::Interrupted)
    WriteReplayedTraces(set, times, outputRanks, *traceFolder);
  return status;
}

}  // namespace

Command ReplayCommand() {
  return {"replay", "--trace-path PATH -n TOPOLOGY [FLAG...]",
          "Replays a PARAM, PyTorch, Kineto or Chakra trace.", DeclareReplayFlags, ReplayTraces};
}

}  // namespace railyard
