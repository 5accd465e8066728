#include <iostream>

#include "astra/simulation/settings/job-settings.h"
#include "astra/system/training-job.h"
#include "cli/shell/command.h"
#include "cli/simulation.h"
#include "cli/workload-flag.h"
#include "common/text-reader.h"
#include "formats/simai/dimension-utilization.h"
#include "formats/simai/end-to-end-csv.h"
#include "formats/simai/simai-console.h"

namespace railyard {
namespace {

void DeclareSimaiSimulatorFlags(CommandLine& line) {
  DeclareWorkloadFlag(line);
  DeclareSimaiFlags(line);
}

TrainingJob LoadTrainingJob(const std::filesystem::path& workload, Simulation& simulation) {
  TextReader reader(workload);
  const SimaiWorkload rows = ReadSimaiWorkload(reader, simulation.GetLog());
  if (rows.allGpus) simulation.ExpectRanks(*rows.allGpus);
  const TrainingPlan plan{.jobs = {{.workload = rows}}};
  const Cluster& cluster = simulation.Network().GetCluster();
  return {plan, cluster,
          ReadTrainingOptions(simulation.GetSettings(), cluster, plan, simulation.GetLog()),
          simulation.GetLog()};
}

ExitStatus RunAsSimai(const CommandLine& line) {
  const std::filesystem::path workload = ReadWorkloadFlag(line);
  SimulationOptions options = ReadSimaiFlags(line);
  options.roundsAsSimai = true;
  Simulation simulation(options, DeclareTrainingKeys);
  TrainingJob job = LoadTrainingJob(workload, simulation);
  simulation.Paths().Require(job.Graph());

  const std::string endToEndName = "ncclFlowModel_EndToEnd.csv";
  ResultFolder& folder = simulation.OpenWorkingFolder(endToEndName);
  OutputFile& endToEnd = folder.Add(endToEndName);
  CappedFile utilization(folder.Add("ncclFlowModel_test1_dimension_utilization_0.csv"),
                         simulation.LineLimit());

  Ns3Network& network = simulation.PacketNetwork();
  std::cout << FormatSimaiOpening(network.LongestRtt(), network.LargestBdpBytes()) << std::flush;
  Forecast forecast(
      simulation, job.Placed(),
      {.lessWork = "the shortcuts of 'railyard run --model simai'", .hasShortcutFlags = false});
  simulation.Watch(forecast);
  const JobRecord record = job.Run(network, forecast.Progress());

  const LayerTable layers = job.Layers();
  endToEnd.Write(FormatEndToEndCsv(layers));
  WriteDimensionUtilization(utilization, record.busyQueues, layers.total);
  utilization.WarnIfCut(simulation.GetLog());
  return simulation.Conclude(record, record.complete
                                         ? FormatSimaiClosing(record, layers) +
                                               FormatSimaiNodeTraffic(network.Record().payloads)
                                         : "");
}

}  // namespace

Command SimaiSimulatorCommand() {
  return {"SimAI_simulator", "-w WORKLOAD -n TOPOLOGY -c CONF [-t N]",
          "Stands in for SimAI's packet-level simulator: the same flags, AS_* variables and files.",
          DeclareSimaiSimulatorFlags, RunAsSimai};
}

}  // namespace railyard
