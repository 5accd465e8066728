#include "../workload/workload-text.h"
#include "astra/simulation/settings/job-settings.h"
#include "astra/system/training-job.h"
#include "ideal-network.h"
#include "tests/support/files.h"

namespace railyard {
namespace {

/// Four GPUs compute for 1 ms and then exchange, twice over.
std::pair<JobRecord, LayerTable> RunWithSlowGpus(const std::string& list) {
  Settings settings;
  DeclareTrainingKeys(settings);
  if (!list.empty()) settings.Assign("SLOW_GPUS=" + list);
  Log log;
  const Cluster cluster = testing::MakeCluster(4, 4);
  const std::string row = "1000000 ALLTOALL 4000 0 NONE 0 0 NONE 0 0";
  const TrainingPlan plan{.jobs = {{testing::MakeWorkload(
                              "HYBRID_TRANSFORMER model_parallel_NPU_group: 4", {row, row}, log)}}};
  TrainingJob job(plan, cluster, ReadTrainingOptions(settings, cluster, plan, log), log);
  testing::IdealNetwork network(cluster, {});
  const JobRecord record = job.Run(network);
  return {record, job.Layers()};
}

TEST(SlowGpus, EveryCollectiveWaitsForTheSlowest) {
  const Picoseconds healthy = RunWithSlowGpus("").first.time;
  const auto delayBy = [&](const std::string& list) {
    return RunWithSlowGpus(list).first.time - healthy;
  };
  EXPECT_EQ(delayBy("0-3:1"), 0);
  EXPECT_EQ(delayBy("0-3:1.5"), kMillisecond);
  // A straggler finds its data waiting, so it leaves the first exchange one latency early.
  constexpr Picoseconds kHeadStart = testing::IdealNetwork::kLatency;
  EXPECT_EQ(delayBy("0-1:1.2 3:2"), 2 * kMillisecond - kHeadStart);
  EXPECT_EQ(delayBy("2:3,0:1.5, 1:2"), 4 * kMillisecond - kHeadStart);
}

TEST(SlowGpus, TheExtraTimeCountsAsCompute) {
  const auto [record, table] = RunWithSlowGpus("0-3:1.5");
  EXPECT_EQ(record.compute, 3 * kMillisecond);
  EXPECT_EQ(table.compute, 3 * kMillisecond);
}

TEST(SlowGpus, BadListsAreRefused) {
  for (const auto& [list, cause] :
       std::map<std::string, std::string>{{"4:2", "the rank of '4:2' in SLOW_GPUS"},
                                          {"2-4:2", "the last rank of '2-4:2'"},
                                          {"3-1:2", "the last rank of '3-1:2'"},
                                          {"-1:2", "the rank of '-1:2'"},
                                          {"1:0.5", "the factor of '1:0.5'"},
                                          {"1:", "the factor of '1:'"},
                                          {"1", "expected RANK:FACTOR"},
                                          {"1-2-3:2", "expected RANK:FACTOR"},
                                          {"0-2:2 1:3", "names rank 1 twice"}}) {
    EXPECT_THAT([&text = list] { RunWithSlowGpus(text); }, testing::Rejects(cause)) << list;
  }
}

}  // namespace
}  // namespace railyard
