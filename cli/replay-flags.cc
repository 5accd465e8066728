#include "cli/replay-flags.h"

#include <fmt/core.h>

#include "astra/workload/traces/trace-edits.h"
#include "cli/flags/flag-values.h"
#include "common/words.h"

namespace railyard {
namespace {

void DeclareTraceFlags(CommandLine& line) {
  line.Add(
      {{"--trace-path"},
       "PATH",
       "a folder with a trace for each rank, the start of their names, or one file (default .)"});
  line.Add({{"--use-one-trace"}, "", "every rank replays the same trace"});
  line.Add({{"--trace-type"}, "TYPE", "basic, et, kineto or chakra (default: as detected)"});
  line.Add({{"--comm-group-configuration"}, "FILE", "the members of a Chakra trace's groups"});
  line.Add({{"--dry-run"}, "", "prints the message statistics only, and needs no topology"});
  line.Add({{"--ranks"}, "N", "how many ranks replay (default: as recorded, or else every GPU)"});
  line.Add(
      {{"--auto-shrink"}, "", "runs everything on all the ranks there are, scaling the sizes"});
  line.Add({{"--max-msg-cnt"}, "N", "replays only the first N entries (default 0: all)"});
  line.Add(
      {{"--allow-ops", "--allow-list"}, "LIST", "replays only these, such as all_reduce,wait"});
  line.Add({{"--rebalance-policy"}, "[equal]", "evens out the splits of all-to-alls"});
  line.Add({{"--gpu-tflops"}, "X", "times compute given as a shape or as FLOPs (default 312)"});
  line.Add({{"--gpu-memory-gbs"}, "X", "times its reads and writes, in GB/s (default 2039)"});
}

void DeclarePassFlags(CommandLine& line) {
  line.Add({{"--no-warm-up"}, "", "skips the untimed first pass, which is the default over MPI"});
  line.Add({{"--do-warm-up"}, "", "makes that pass on a simulated network too"});
  line.Add({{"--num-replays"}, "N", "timed passes (default 1)"});
  line.Add({{"--use-timestamp"}, "", "holds each operation until its recorded time"});
  line.Add({{"--colls-per-batch"}, "N", "also times batches that end with their Nth wait"});
  line.Add({{"--output-path"},
            "[DIR]",
            "gets replayedCommsPerf.rank<r>.json for each rank; empty (the default) skips them"});
  line.Add({{"--output-ranks"}, "LIST", "whose files are written: all (the default), 0,2 or 0:7"});
}

TraceSource ReadTraceSource(const CommandLine& line) {
  TraceSource source{.path = line.Has("--trace-path") ? line.Text("--trace-path") : ".",
                     .oneTrace = line.Has("--use-one-trace"),
                     .groupsPath = line.Text("--comm-group-configuration")};
  if (line.Has("--disable-parallel-read") && !source.oneTrace) {
    line.Fail("--disable-parallel-read needs --use-one-trace");
  }
  if (auto speed = line.Value("--gpu-tflops")) {
    source.gpu.flopsPerSecond = speed->Number("the speed", 1e-3, 1e9) * 1e12;
  }
  if (auto speed = line.Value("--gpu-memory-gbs")) {
    source.gpu.memoryBytesPerSecond = speed->Number("the bandwidth", 1e-3, 1e9) * 1e9;
  }
  return source;
}

std::string ReadTraceType(Fields type) {
  if (EqualsIgnoringCase(type.Peek(), "pytorch_et"))
    return std::string(ExecutionTraceFormat().name);
  std::vector<std::string> names;
  for (const TraceFormat& format : TraceFormats()) names.emplace_back(format.name);
  return names[type.Choice("the type", names)];
}

/// Nothing if the flag is absent or has one of PARAM's words for everything.
std::optional<Fields> ReadListUnlessAll(const CommandLine& line, std::string_view flag) {
  const std::string list = ToLower(line.Text(flag));
  if (list.empty() || list == "all" || list == "default" || list == "*") return std::nullopt;
  return ItemsOf(line.Values(flag).back());
}

void ReadPassFlags(const CommandLine& line, ReplayFlags& flags) {
  if (line.Has("--no-warm-up") && line.Has("--do-warm-up")) {
    line.Fail("--no-warm-up contradicts --do-warm-up");
  }
  if (line.Has("--no-warm-up") || line.Has("--do-warm-up")) flags.warmUp = line.Has("--do-warm-up");
  ReplayOrder& order = flags.replay.order;
  order.blocking = flags.param.blocking;
  order.useTimestamps = line.Has("--use-timestamp");
  if (auto count = line.Value("--num-replays")) {
    order.replays = count->Count32("the number of replays", 1, 1'000'000);
  }
  if (auto length = line.Value("--colls-per-batch"); length && length->Peek() != "-1") {
    flags.batchLength = length->Count("the length of a batch");
  }
  flags.outputPath = line.Text("--output-path");
  if (flags.outputPath.find("://") != std::string::npos) {
    throw InputError({"--output-path"}, "this is a URL, expected a folder");
  }
  flags.outputRanks = ReadListUnlessAll(line, "--output-ranks");
}

void FindIdleReplayFlags(const CommandLine& line, ReplayFlags& flags) {
  std::vector<std::string>& idle = flags.param.idleFlags;
  if (line.Has("--data-type")) idle.emplace_back("--data-type (each entry has its own)");
  if (flags.outputRanks && flags.outputPath.empty()) {
    idle.emplace_back("--output-ranks without --output-path");
  }
  if (!flags.dryRun) return;
  if (!flags.outputPath.empty()) idle.emplace_back("--output-path in a dry run");
  if (flags.batchLength > 0) idle.emplace_back("--colls-per-batch in a dry run");
  if (flags.autoShrink && !flags.ranks) idle.emplace_back("--auto-shrink without --ranks");
  if (flags.ranks && !flags.autoShrink) idle.emplace_back("--ranks in a dry run");
  for (const char* flag :
       {"--z", "--c", "--no-warm-up", "--do-warm-up", "--num-replays", "--use-timestamp",
        "--rebalance-policy", "--bitwidth", "--gpu-tflops", "--gpu-memory-gbs", "-n", "-o",
        "--backend", "--seed", "--monitor", "--pcap"}) {
    if (line.Has(flag)) idle.push_back(line.Values(flag).back().Where().source + " in a dry run");
  }
}

}  // namespace

void DeclareReplayFlags(CommandLine& line) {
  DeclareTraceFlags(line);
  DeclarePassFlags(line);
  DeclareParamFlags(line);
  DeclareIdleFlag(line, {"--disable-parallel-read"});
  DeclareIdleFlag(line, {"--reuse-tensors"});
  DeclareIdleFlag(line, {"--profiler-num-replays-start"}, "N");
  DeclareIdleFlag(line, {"--profiler-num-replays"}, "N");
}

ReplayFlags ReadReplayFlags(const CommandLine& line) {
  ReplayFlags flags{.param = ReadParamFlags(line),
                    .source = ReadTraceSource(line),
                    .dryRun = line.Has("--dry-run"),
                    .autoShrink = line.Has("--auto-shrink"),
                    .allowedOperations = ReadListUnlessAll(line, "--allow-ops")};
  if (auto type = line.Value("--trace-type")) flags.traceType = ReadTraceType(*type);
  if (auto ranks = line.Value("--ranks")) {
    flags.ranks = ranks->Count32("the number of ranks", 1, kMostTraceRanks);
  }
  if (auto count = line.Value("--max-msg-cnt")) flags.mostEntries = count->Count("the count");
  if (!line.Text("--rebalance-policy").empty()) {
    Fields(line.Values("--rebalance-policy").back()).Choice("the policy", {"equal"});
    flags.replay.rebalance = true;
  }
  flags.replay.quantisation = flags.param.quantisation;
  ReadPassFlags(line, flags);
  FindIdleReplayFlags(line, flags);
  return flags;
}

std::uint32_t FitToNetwork(TraceSet& set, const ReplayFlags& flags, Simulation& simulation) {
  const std::uint32_t recorded = set.RecordedRanks();
  // Where the ranks' own traces disagree, that matters more than the size of the network.
  if (!set.shared && !flags.autoShrink && set.traces.size() < recorded) MatchTraces(set, recorded);
  std::uint32_t ranks = flags.ranks.value_or(recorded);
  if (ranks > 0) simulation.ExpectRanks(ranks);
  const std::uint32_t gpus = simulation.Network().GetCluster().ranks;
  if (gpus == 0) throw InputError("the topology has no GPU, expected at least one");
  if (!flags.ranks && (flags.autoShrink || recorded == 0)) {
    ranks = set.shared ? gpus : std::min({gpus, recorded, *set.traces.back().rank + 1});
  }
  if (ranks > gpus) {
    throw InputError({flags.ranks ? "--ranks" : set.path},
                     fmt::format("the replay has {} ranks and the network {}, expected no more{}",
                                 ranks, gpus, flags.ranks ? "" : ", or --auto-shrink"));
  }
  if (flags.autoShrink) ShrinkTraces(set, ranks, simulation.GetLog());
  return ranks;
}

}  // namespace railyard
