#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra/simulation/settings/job-settings.h"
#include "cli/background.h"
#include "cli/forecast.h"
#include "cli/job-flags.h"
#include "cli/shell/command.h"
#include "cli/simulation.h"
#include "cli/workload-flag.h"
#include "formats/results/csv-tables.h"
#include "formats/simai/end-to-end-csv.h"

namespace railyard {
namespace {

void DeclareRunFlags(CommandLine& line) {
  DeclareWorkloadFlag(line);
  DeclareJobFlags(line);
  DeclareSimulationFlags(line);
  Background::DeclareFlags(line);
}

std::string EndToEndName(std::uint32_t job) {
  return job == 0 ? "EndToEnd.csv" : fmt::format("EndToEnd-job{}.csv", job);
}

std::vector<std::string> RunFileNames(std::uint32_t jobs, const Background& background) {
  std::vector<std::string> names = {"collectives.csv"};
  for (std::uint32_t job = 0; job < jobs; ++job) names.push_back(EndToEndName(job));
  if (background.HasFlows()) names.insert(names.end(), {"flows.csv", "slowdown.csv"});
  return names;
}

ExitStatus RunWorkload(const CommandLine& line) {
  const std::filesystem::path workload = ReadFirstWorkloadFlag(line);
  Simulation simulation(ReadSimulationFlags(line), DeclareTrainingKeys);
  TrainingPlan plan = ReadJobFlags(line, simulation);
  const Cluster& cluster = simulation.Network().GetCluster();
  const TrainingOptions options =
      ReadTrainingOptions(simulation.GetSettings(), cluster, plan, simulation.GetLog());
  TrainingJob job(std::move(plan), cluster, options, simulation.GetLog());
  simulation.Paths().Require(job.Graph());
  Background background(line, simulation, LongestCompute(job.Graph()));
  if (job.Jobs() > 1) simulation.CheckResultFolder(RunFileNames(job.Jobs(), background));
  const bool runsAlone = job.Jobs() > 1 && !line.Has("--no-slowdown");
  Forecast forecast(simulation, job.Placed(),
                    {.lessWork = line.Has("--iterations") ? "fewer --iterations"
                                                          : "'railyard analytical' (by formula)",
                     .runs = runsAlone ? 2U : 1U,
                     .flows = background.GetWork()});
  if (runsAlone) RunJobsAlone(job, simulation, forecast);

  ResultFolder& folder = simulation.OpenResultFolder(workload.stem().string());
  OutputFile& collectives = folder.Add("collectives.csv");
  std::vector<OutputFile*> endToEnd;
  for (std::uint32_t i = 0; i < job.Jobs(); ++i) {
    endToEnd.push_back(&folder.Add(EndToEndName(i)));
  }

  simulation.Watch(forecast);
  background.Start(folder);
  JobRecord record = job.Run(simulation.Network(), forecast.Progress());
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
