#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra/results/csv-tables.h"
#include "astra/results/end-to-end-csv.h"
#include "cli/background.h"
#include "cli/command.h"
#include "cli/job-flags.h"
#include "cli/saved-file.h"
#include "cli/simulation.h"
#include "cli/workload-flag.h"

namespace railyard {
namespace {

void DeclareRunFlags(CommandLine& line) {
  DeclareWorkloadFlag(line);
  DeclareJobFlags(line);
  DeclareSimulationFlags(line);
  Background::DeclareFlags(line);
}

ExitStatus RunWorkload(const CommandLine& line) {
  const std::filesystem::path workload = ReadFirstWorkloadFlag(line);
  Simulation simulation(ReadSimulationFlags(line), TrainingJob::DeclareKeys);
  TrainingPlan plan = ReadJobFlags(line, simulation);
  TrainingJob job(std::move(plan), simulation.Network().GetCluster(), simulation.GetSettings(),
                  simulation.GetLog());
  simulation.Paths().Require(job.Graph());
  Background background(line, simulation);
  if (job.Jobs() > 1) RequireWritableFolder(line.Has("-o") ? line.Text("-o") : "results");
  RunJobsAlone(line, job, simulation);

  ResultFolder& folder = simulation.OpenResultFolder(workload.stem().string());
  OutputFile& collectives = folder.Add("collectives.csv");
  std::vector<OutputFile*> endToEnd;
  for (std::uint32_t i = 0; i < job.Jobs(); ++i) {
    endToEnd.push_back(&folder.Add(i == 0 ? "EndToEnd.csv" : fmt::format("EndToEnd-job{}.csv", i)));
  }

  simulation.Watch(job.PlannedBytes());
  background.Start(folder);
  JobRecord record = job.Run(simulation.Network());
  background.Conclude(record);

  collectives.Write(FormatTrainingCollectivesCsv(record.collectives));
  for (std::uint32_t i = 0; i < job.Jobs(); ++i)
    endToEnd[i]->Write(FormatEndToEndCsv(job.Layers(i)));
  return simulation.Conclude(std::move(record));
}

}  // namespace

Command RunCommand() {
  return {"run", "-w WORKLOAD... -n TOPOLOGY [FLAG...]",
          "Simulates training: one SimAI workload, or several that share the fabric.",
          DeclareRunFlags, RunWorkload};
}

}  // namespace railyard
