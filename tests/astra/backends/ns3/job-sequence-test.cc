#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "ns3/fabric-topology.h"

#include "astra/backends/ns3/ns3-network.h"
#include "astra/simulation/settings/job-settings.h"
#include "astra/simulation/settings/ns3-settings.h"
#include "astra/system/training-job.h"
#include "common/text-reader.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

constexpr std::uint32_t kJobsInSequence = 6;

/// Two GPUs for each job, around switch 0.
ns3::FabricTopology StarForJobs() {
  ns3::FabricTopology star{.nodes = {ns3::FabricNodeKind::Switch}};
  for (std::uint32_t gpu = 0; gpu < 2 * kJobsInSequence; ++gpu)
    star.links.push_back({star.AddNode(ns3::FabricNodeKind::Host), 0, 100'000'000'000, 1'000'000});
  return star;
}

/// How many jobs one network times alone. Job 3 starts at 10 ms, and each takes under 1 ms.
std::uint32_t JobsTimedOnOneNetwork(const std::vector<std::string>& assignments) {
  const ScratchFolder folder;
  folder.Write("job.txt",
               "HYBRID_TRANSFORMER model_parallel_NPU_group: 2 all_gpus: 2\n1\n"
               "layer -1 1000 ALLREDUCE 65536 1000 NONE 0 1000 NONE 0 0\n");
  Log log;
  TextReader reader(folder.Path() / "job.txt");
  TrainingPlan plan;
  plan.jobs.assign(kJobsInSequence, {.workload = ReadSimaiWorkload(reader, log)});
  plan.jobs[3].start = 10 * kMillisecond;
  Settings settings;
  DeclareModelKeys(settings);
  DeclareNs3Keys(settings);
  for (const std::string& assignment : assignments) settings.Assign(assignment);
  const ns3::FabricTopology star = StarForJobs();
  Ns3Network network(star, ReadNs3Options(settings, star, 1, {}, log), log);
  const TrainingOptions options{.job = {.collectives = {.model = CollectiveModel::Simai}}};
  return TrainingJob(plan, network.GetCluster(), options, log).RunAlone(0, network);
}

TEST(JobSequence, OneFabricServesAllJobsUnlessItChangesOverTime) {
  EXPECT_EQ(JobsTimedOnOneNetwork({}), kJobsInSequence);
  EXPECT_EQ(JobsTimedOnOneNetwork({"FAULTS=0 link-rate 0 1 25Gbps"}), kJobsInSequence);
  EXPECT_EQ(JobsTimedOnOneNetwork({"FAULTS=5us link-rate 0 1 25Gbps"}), 1);
}

TEST(JobSequence, EachJobHasTheWholeStopTimeAndOneThatOverrunsItEndsTheSequence) {
  EXPECT_EQ(JobsTimedOnOneNetwork({"SIMULATOR_STOP_TIME=11ms"}), kJobsInSequence);
  EXPECT_EQ(JobsTimedOnOneNetwork({"SIMULATOR_STOP_TIME=3s"}), kJobsInSequence);
  EXPECT_EQ(JobsTimedOnOneNetwork({"SIMULATOR_STOP_TIME=9ms"}), 4);
}

}  // namespace
}  // namespace railyard::testing
