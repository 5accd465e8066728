#include "astra/simulation/flags/flag-binder.h"
#include "astra/workload/traces/trace-formats.h"
#include "common/words.h"

namespace railyard {
namespace {

std::string ReadTraceType(Fields type) {
  if (EqualsIgnoringCase(type.Peek(), "pytorch_et"))
    return std::string(ExecutionTraceFormat().name);
  std::vector<std::string> names;
  for (const TraceFormat& format : TraceFormats()) names.emplace_back(format.name);
  return names[type.Choice("the type", names)];
}

void BindTraceFlags(FlagBinder& binder, ReplayTraffic& replay) {
  binder.Text(
      {{"--trace-path"},
       "PATH",
       "a folder with a trace for each rank, the start of their names, or one file (default .)"},
      replay.path);
  binder.Switch({{"--use-one-trace"}, "", "every rank replays the same trace"}, replay.oneTrace);
  binder.Bind({{"--trace-type"}, "TYPE", "basic, et, kineto or chakra (default: as detected)"},
              replay.type, ReadTraceType);
  binder.Text({{"--comm-group-configuration"}, "FILE", "the members of a Chakra trace's groups"},
              replay.groupsFile);
  binder.Count(
      {{"--ranks"}, "N", "how many ranks replay (default: as recorded, or else every GPU)"},
      replay.ranks, "the number of ranks", 1, kMostTraceRanks);
  binder.Switch(
      {{"--auto-shrink"}, "", "runs everything on all the ranks there are, scaling the sizes"},
      replay.autoShrink);
  binder.Bind({{"--max-msg-cnt"}, "N", "replays only the first N entries (default 0: all)"},
              replay.mostEntries, [](Fields& value) { return value.Count("the count"); });
  binder.Text(
      {{"--allow-ops", "--allow-list"}, "LIST", "replays only these, such as all_reduce,wait"},
      replay.allowedOperations);
  binder.Choice({{"--rebalance-policy"}, "[equal]", "evens out the splits of all-to-alls"},
                replay.rebalancePolicy, "the policy", {"equal"});
  binder.Bind({{"--gpu-tflops"}, "X", "times compute given as a shape or as FLOPs (default 312)"},
              replay.gpuTflops, [](Fields& value) { return value.Number("the speed", 1e-3, 1e9); });
  binder.Bind({{"--gpu-memory-gbs"}, "X", "times its reads and writes, in GB/s (default 2039)"},
              replay.gpuMemoryGbs,
              [](Fields& value) { return value.Number("the bandwidth", 1e-3, 1e9); });
}

void BindPassFlags(FlagBinder& binder, ReplayTraffic& replay) {
  binder.Switch(
      {{"--no-warm-up"}, "", "skips the untimed first pass, which is the default over MPI"},
      replay.noWarmUp);
  binder.Switch({{"--do-warm-up"}, "", "makes that pass on a simulated network too"},
                replay.warmUp);
  binder.Count({{"--num-replays"}, "N", "timed passes (default 1)"}, replay.replays,
               "the number of replays", 1, 1'000'000);
  binder.Switch({{"--use-timestamp"}, "", "holds each operation until its recorded time"},
                replay.usesTimestamps);
  binder.Bind({{"--colls-per-batch"}, "N", "also times batches that end with their Nth wait"},
              replay.batchLength, [](Fields& value) {
                return value.Peek() == "-1" ? 0 : value.Count("the length of a batch");
              });
}

}  // namespace

void BindFlags(FlagBinder& binder, ReplayTraffic& replay) {
  BindTraceFlags(binder, replay);
  BindPassFlags(binder, replay);
  BindFlags(binder, replay.param);
  binder.Idle({"--disable-parallel-read"});
  binder.Idle({"--reuse-tensors"});
  binder.Idle({"--profiler-num-replays-start"}, "N");
  binder.Idle({"--profiler-num-replays"}, "N");
  const Flags* flags = binder.Source();
  if (flags == nullptr) return;
  if (replay.path.empty()) replay.path = ".";
  if (flags->Has("--disable-parallel-read") && !replay.oneTrace) {
    flags->Fail("--disable-parallel-read needs --use-one-trace");
  }
  if (replay.noWarmUp && replay.warmUp) flags->Fail("--no-warm-up contradicts --do-warm-up");
}

}  // namespace railyard
