#include <iostream>

#include "astra/simulation/dry-run.h"
#include "cli/commands/simulation-command.h"
#include "formats/param/replay-tables.h"

namespace railyard {
namespace {

void DeclareReplayFlags(CommandLine& line) {
  DeclareSimulationCommand("replay", line);
  line.Add({{"--dry-run"}, "", "prints the message statistics only, and needs no topology"});
}

void FindFlagsIdleInDryRun(const CommandLine& line, Scenario& scenario) {
  const auto& replay = std::get<ReplayTraffic>(scenario.traffic);
  std::vector<std::string>& idle = scenario.idleFlags;
  if (!replay.describedRanks.empty()) idle.emplace_back("--output-path in a dry run");
  if (replay.batchLength.value_or(0) > 0) idle.emplace_back("--colls-per-batch in a dry run");
  if (replay.autoShrink && !replay.ranks) idle.emplace_back("--auto-shrink without --ranks");
  if (replay.ranks && !replay.autoShrink) idle.emplace_back("--ranks in a dry run");
  for (const char* flag :
       {"--z", "--c", "--no-warm-up", "--do-warm-up", "--num-replays", "--use-timestamp",
        "--rebalance-policy", "--bitwidth", "--gpu-tflops", "--gpu-memory-gbs", "-n", "-o",
        "--backend", "--seed", "--monitor", "--pcap"}) {
    if (line.Has(flag)) idle.push_back(line.Values(flag).back().Where().source + " in a dry run");
  }
}

ExitStatus ReplayTraces(const CommandLine& line) {
  SimulationCommand command("replay", line);
  if (!line.Has("--dry-run")) return command.Run();
  FindFlagsIdleInDryRun(line, command.GetScenario());
  const std::vector<TraceSizes> sizes = SizesOfTraces(command.GetScenario(), command.GetLog());
  std::cout << FormatMessageSizes(sizes.front()) << FormatTraceTotals(sizes);
  return ExitStatus::Done;
}

}  // namespace

Command ReplayCommand() {
  return {"replay", "--trace-path PATH -n TOPOLOGY [FLAG...]",
          "Replays a PARAM, PyTorch, Kineto or Chakra trace.", DeclareReplayFlags, ReplayTraces};
}

}  // namespace railyard
