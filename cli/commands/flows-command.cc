#include <iostream>

#include <fmt/core.h>

#include "astra/simulation/dry-run.h"
#include "astra/workload/flows/flow-file.h"
#include "cli/commands/simulation-command.h"
#include "common/activity.h"
#include "formats/results/saved-file.h"

namespace railyard {
namespace {

void DeclareFlowsFlags(CommandLine& line) {
  DeclareSimulationCommand("flows", line);
  line.Add(
      {{"--save-flows"}, "FILE", "writes the flows as an HPCC flow file, and simulates nothing"});
}

ExitStatus SaveFlows(const FlowStream& flows, const CommandLine& line, const Log& log) {
  const Activity saving("writing the flows");
  SavedFile file(line.Text("--save-flows"), log);
  const FlowTotals totals = WriteFlowFile(file.File(), flows);
  file.Commit();
  if (!line.Has("--quiet")) {
    std::cout << fmt::format("{}: {} flows, {} in all\n", line.Text("--save-flows"), totals.flows,
                             FormatBytes(totals.bytes));
  }
  return ExitStatus::Done;
}

ExitStatus RunFlows(const CommandLine& line) {
  SimulationCommand command("flows", line);
  if (!line.Has("--save-flows")) return command.Run();
  Log& log = command.GetLog();
  return SaveFlows(FlowsOfScenario(command.GetScenario(), log), line, log);
}

}  // namespace

Command FlowsCommand() {
  return {"flows", "-n TOPOLOGY -f FLOWS [FLAG...]",
          "Simulates flows from a file, or Poisson, incast or permutation traffic.",
          DeclareFlowsFlags, RunFlows};
}

}  // namespace railyard
