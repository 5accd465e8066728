#include <filesystem>
#include <iostream>
#include <utility>

#include <fmt/core.h>

#include "astra/workload/flows/flow-file.h"
#include "cli/forecast.h"
#include "cli/saved-file.h"
#include "cli/shell/command.h"
#include "cli/simulation.h"
#include "cli/traffic-flags.h"
#include "cli/traffic-run.h"

namespace railyard {
namespace {

void DeclareFlowsFlags(CommandLine& line) {
  line.Add({{"-f", "--flows"},
            "FILE",
            "an HPCC or ConWeave flow file (default without a generator: the conf's FLOW_FILE)"});
  DeclareGeneratorFlags(line);
  line.Add(
      {{"--save-flows"}, "FILE", "writes the flows as an HPCC flow file, and simulates nothing"});
  DeclareSimulationFlags(line);
}

/// The files of flows are the point of this command, so they are never cut short unasked.
void PresetFlowsKeys(Settings& settings) {
  settings.Set(kLineLimitKey, std::to_string(Fields::kAnyCount), Settings::Origin::Preset);
}

/// Empty if only generators give flows.
std::filesystem::path ChooseFlowFile(const CommandLine& line, Settings& settings) {
  if (line.Has("-f") || !GeneratorName(line).empty()) return line.Text("-f");
  std::filesystem::path path = settings.InputPath(kFlowFileKey);
  if (path.empty()) {
    line.Fail(fmt::format(
        "no flows are given, expected -f FILE, --cdf, --incast, --permutation or a conf with {}",
        kFlowFileKey));
  }
  return path;
}

ExitStatus SaveFlows(const FlowStream& flows, const CommandLine& line) {
  const Activity saving("writing the flows");
  SavedFile file(line.Text("--save-flows"));
  const FlowTotals totals = WriteFlowFile(file.File(), flows);
  file.Commit();
  if (!line.Has("--quiet")) {
    std::cout << fmt::format("{}: {} flows, {} in all\n", line.Text("--save-flows"), totals.flows,
                             FormatBytes(totals.bytes));
  }
  return ExitStatus::Done;
}

ExitStatus RunFlows(const CommandLine& line) {
  SimulationOptions options = ReadFlowSimulationFlags(line);
  options.writesHpccFiles = true;
  options.speedUps.mayCoast = false;
  Simulation simulation(options, PresetFlowsKeys);
  Ns3Network& network = simulation.PacketNetwork();

  const std::vector<FlowHost> hosts = simulation.FlowHosts();
  const std::filesystem::path path = ChooseFlowFile(line, simulation.GetSettings());
  std::vector<Flow> flowsOfFile;
  if (!path.empty()) {
    const Activity reading("reading the flows");
    TextReader reader(path);
    flowsOfFile = ReadFlowFile(reader, simulation.GetLog(), &hosts);
  }
  const bool isSimulated = !line.Has("--save-flows");
  const Traffic planned = ReadTraffic(line, std::move(flowsOfFile), hosts, options.seed,
                                      isSimulated ? network.StopTime() : kClockRange);
  RequireRoomFor(planned, isSimulated);
  const FlowStream& flows = planned.flows;
  if (TotalsOf(flows, 1).flows == 0) simulation.GetLog().Warn("there is no flow to simulate");
  if (!isSimulated) return SaveFlows(flows, line);

  ResultFolder& folder =
      simulation.OpenResultFolder(path.empty() ? GeneratorName(line) : path.stem().string());
  TrafficRun traffic(network, flows, folder);
  Forecast forecast(simulation,
                    {.lessWork = line.Has("--duration") ? "a shorter --duration" : "smaller flows",
                     .flows = planned.work});
  simulation.Watch(forecast);
  JobRecord job = traffic.Player().RunAlone();
  const std::string table = traffic.Conclude(job);
  return simulation.Conclude(std::move(job), options.quiet ? "" : table);
}

}  // namespace

Command FlowsCommand() {
  return {"flows", "-n TOPOLOGY -f FLOWS [FLAG...]",
          "Simulates flows from a file, or Poisson, incast or permutation traffic.",
          DeclareFlowsFlags, RunFlows};
}

}  // namespace railyard
