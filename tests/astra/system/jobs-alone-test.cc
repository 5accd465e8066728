#include <gmock/gmock.h>

#include "astra/backends/analytical/analytical-network.h"
#include "astra/backends/analytical/server-wiring.h"
#include "astra/system/training-job.h"
#include "common/text-reader.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

TEST(JobsAlone, AllTakeTurnsOnOneNetwork) {
  constexpr std::uint32_t kJobs = 50;
  const ScratchFolder folder;
  folder.Write("job.txt",
               "HYBRID_TRANSFORMER model_parallel_NPU_group: 8 all_gpus: 8\n1\n"
               "layer -1 1000 ALLREDUCE 65536 1000 NONE 0 1000 NONE 0 0\n");
  Log log;
  TextReader reader(folder.Path() / "job.txt");
  TrainingPlan plan;
  plan.jobs.assign(kJobs, {.workload = ReadSimaiWorkload(reader, log), .start = kMicrosecond});
  const Wiring wiring = WireServers(8 * kJobs, DefaultServer());
  TrainingJob jobs(plan, wiring.cluster,
                   {.job = {.collectives = {.model = CollectiveModel::Simai}}}, log);

  AnalyticalNetwork alone(wiring);
  EXPECT_EQ(jobs.RunAlone(0, alone), kJobs);
  EXPECT_EQ(alone.Record().bytesDelivered, jobs.PlannedBytes());
  // Each has a server of its own.
  AnalyticalNetwork shared(wiring);
  for (const JobOutcome& job : jobs.Run(shared).jobs) EXPECT_EQ(job.alone, job.Duration());
}

}  // namespace
}  // namespace railyard::testing
