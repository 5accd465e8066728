#include "cli/job-flags.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include <fmt/core.h>

#include "cli/placement-flag.h"
#include "common/text-reader.h"

namespace railyard {
namespace {

JobRequest ReadJobRequest(const CommandLine& line, std::size_t job, Log& log) {
  const std::size_t jobs = line.Values("-w").size();
  const std::filesystem::path path = line.Values("-w")[job].Peek();
  const Activity reading("reading the workload");
  TextReader reader(path);
  JobRequest request{.workload = ReadSimaiWorkload(reader, log), .name = path.stem().string()};
  if (auto gpus = ValueForJob(line, "--job-gpus", job, jobs)) {
    request.gpus = gpus->Count32("the number of GPUs", 1);
  }
  if (auto start = ValueForJob(line, "--job-start", job, jobs)) {
    request.start = start->Duration("the start time", kMicrosecond);
  }
  return request;
}

/// Sizes a network without a topology for the jobs, if they all say how many GPUs they need.
void ExpectRanksOf(const std::vector<JobRequest>& jobs, Simulation& simulation) {
  std::uint64_t ranks = 0;
  for (const JobRequest& job : jobs) {
    if (!job.gpus && !job.workload.allGpus) return;
    ranks += job.gpus.value_or(job.workload.allGpus.value_or(0));
  }
  simulation.ExpectRanks(static_cast<std::uint32_t>(
      std::min<std::uint64_t>(ranks, std::numeric_limits<std::uint32_t>::max())));
}

}  // namespace

void DeclareJobFlags(CommandLine& line) {
  DeclarePlacementFlag(line);
  line.Add({{"--iterations"}, "N", "how many times each job runs its workload (default 1)"});
  line.AddRepeatable({{"--job-gpus"}, "N", "how many GPUs a job gets; once, or once for each -w"});
  line.AddRepeatable(
      {{"--job-start"}, "TIME", "when a job starts, such as 20ms; once, or once for each -w"});
  line.Add({{"--no-slowdown"}, "", "does not run each of several jobs alone first"});
}

TrainingPlan ReadJobFlags(const CommandLine& line, Simulation& simulation) {
  TrainingPlan plan{.seed = simulation.Seed()};
  if (auto iterations = line.Value("--iterations")) {
    plan.iterations = iterations->Count32("the number of iterations", 1);
  }
  const std::size_t jobs = line.Values("-w").size();
  for (std::size_t job = 0; job < jobs; ++job) {
    plan.jobs.push_back(ReadJobRequest(line, job, simulation.GetLog()));
  }
  ExpectRanksOf(plan.jobs, simulation);
  const auto placements = ReadPlacementFlags(line, simulation, jobs);
  for (std::size_t job = 0; job < jobs; ++job) plan.jobs[job].placement = placements[job];
  if (jobs == 1 && line.Has("--no-slowdown")) {
    simulation.GetLog().Warn("--no-slowdown has no effect with one job");
  }
  return plan;
}

void RunJobsAlone(TrainingJob& jobs, Simulation& simulation, Forecast forecast) {
  simulation.Note("running each job alone, for its slowdown");
  Activity running("running each job alone", forecast.Expected());
  for (std::uint32_t next = 0; next < jobs.Jobs(); simulation.DiscardNetwork()) {
    Backend& network = simulation.Network();
    network.Observe({.heartbeat = [&](std::uint64_t bytesDelivered) {
      running.SetShare(forecast.Progress()->Share(bytesDelivered));
      return true;
    }});
    next = jobs.RunAlone(next, network, forecast.Progress());
    running.SetShare(forecast.Progress()->Share(0));
  }
}

}  // namespace railyard
