#include <random>

#include "../workload/workload-text.h"
#include "astra/simulation/settings/job-settings.h"
#include "astra/system/training-job.h"
#include "common/words.h"
#include "ideal-network.h"
#include "tests/support/files.h"

namespace railyard {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using testing::IdealNetwork;
using ::testing::IsEmpty;
using testing::MakeCluster;

constexpr Picoseconds kNs = kNanosecond;
constexpr Picoseconds kSendLatency = 6 * kMicrosecond;

/// From a chunk's becoming ready to its having left, and to its delivery.
constexpr Picoseconds Departure(Picoseconds bytes) {
  return 10 * kNs + kSendLatency + bytes * kNs;
}
constexpr Picoseconds Hop(Picoseconds bytes) {
  return Departure(bytes) + IdealNetwork::kLatency;
}

struct TrainingJobTest : ::testing::Test {
  TrainingJobTest() { DeclareTrainingKeys(settings); }

  /// Rows are given from column 3 on.
  void Run(const std::string& header, const std::vector<std::string>& rows) {
    const TrainingPlan plan{.jobs = {{testing::MakeWorkload(header, rows, log)}}};
    TrainingJob job(plan, cluster, ReadTrainingOptions(settings, cluster, plan, log), log);
    IdealNetwork network(cluster, faults);
    record = job.Run(network);
    table = job.Layers();
    EXPECT_EQ(record.complete, record.obstacles.empty());
    EXPECT_LE(record.obstacles.size(), 12);
    if (record.complete) {
      EXPECT_EQ(network.BytesDelivered(), job.PlannedBytes());
    }
  }

  Picoseconds TimeOf(const std::string& collective) {
    Run("MICRO", {"9 NONE 0 9 NONE 0 9 " + collective + " 0"});
    return record.time;
  }

  /// The rows of the weight-gradient collectives, in the order in which they took their stream.
  std::string WeightGradientOrder() {
    std::map<Picoseconds, std::string> byStart;
    for (const CollectiveRecord& collective : record.collectives) {
      if (collective.phase == "wg") byStart[collective.start + collective.queued] = collective.name;
    }
    std::string order;
    for (const auto& [start, name] : byStart) order += name;
    return order;
  }

  Cluster cluster = MakeCluster(4, 4);
  IdealNetwork::Faults faults;
  Settings settings;
  std::vector<std::string> logged;
  Log log{[this](std::string_view line) { logged.emplace_back(line); }};
  JobRecord record;
  LayerTable table;
};

TEST_F(TrainingJobTest, EachCollectiveTakesItsClosedForm) {
  const Picoseconds reduction = 30 * kNs;
  EXPECT_EQ(TimeOf("ALLGATHER 16000"), 3 * Hop(1000));
  EXPECT_EQ(TimeOf("REDUCESCATTER 16000"), 3 * Hop(1000) + 2 * reduction);
  EXPECT_EQ(TimeOf("ALLREDUCE 16015"), 6 * Hop(1000) + 3 * reduction);
  EXPECT_EQ(TimeOf("ALLREDUCE 1"), 6 * Hop(1) + 3 * reduction);
  EXPECT_EQ(TimeOf("ALLTOALL 40000000000"), Hop(10'000'000'000));
  settings.Assign("AS_SEND_LAT=2");
  EXPECT_EQ(TimeOf("ALLTOALL 4000"), Hop(1000) - 4 * kMicrosecond);
}

TEST_F(TrainingJobTest, BroadcastRunsOnlyOnRequest) {
  EXPECT_EQ(TimeOf("BROADCAST 2097152"), 0);
  EXPECT_THAT(record.collectives, IsEmpty());
  EXPECT_THAT(log.Warnings(), ElementsAre(HasSubstr("SIMULATE_BROADCAST=1")));
  settings.Assign("SIMULATE_BROADCAST=1");
  EXPECT_EQ(TimeOf("BROADCAST 2097152"), 3 * Departure(524'288) + 3 * Hop(524'288));
}

TEST_F(TrainingJobTest, NvlsStripesOverTheServersNvSwitches) {
  settings.Assign("AS_NVLS_ENABLE=1");
  const std::vector<std::string> rows = {"0 ALLREDUCE 24000 0 NONE 0 0 NONE 0 0"};
  for (const std::uint32_t nvSwitches : {1U, 3U}) {
    cluster = MakeCluster(16, 8, nvSwitches);
    faults.lateness = [&](const Transfer& transfer) {
      const auto [rank, nvSwitch] = std::minmax(transfer.from, transfer.to);
      EXPECT_THAT(cluster.nvSwitchesOfRank[rank], Contains(nvSwitch));
      return 0;
    };
    Run("HYBRID_TRANSFORMER model_parallel_NPU_group: 8", rows);
    const Picoseconds stripe = 6000 / nvSwitches;
    EXPECT_EQ(record.collectives.at(0).duration, 3 * Departure(stripe) + 2 * Hop(stripe));
  }
  EXPECT_THAT(log.Warnings(), IsEmpty());
  faults = {};
  Run("HYBRID_TRANSFORMER model_parallel_NPU_group: 16", rows);
  EXPECT_EQ(record.collectives.at(0).algorithm, "ring");
  EXPECT_THAT(log.Warnings(), ElementsAre(HasSubstr("across servers use the ring")));
}

TEST_F(TrainingJobTest, GroupsThatStraddleServersFinish) {
  cluster = MakeCluster(24, 8);
  settings.Assign("AS_PXN_ENABLE=1");
  for (const char* tp : {"3", "6", "12"}) {
    Run(std::string("HYBRID_TRANSFORMER model_parallel_NPU_group: ") + tp,
        {"1 ALLREDUCE 99991 1 REDUCESCATTER 99991 1 REDUCESCATTER 99991 1"});
    EXPECT_EQ(record.collectives.size(), 3);
  }
}

TEST_F(TrainingJobTest, BlockingCollectivesAreExposedWithTheirDelay) {
  Run("HYBRID_TRANSFORMER model_parallel_NPU_group: 2 ep: 2 pp: 3 ga: 4",
      {"100 ALLTOALL 2000 200 ALLTOALL 4000 300 NONE 7 50",
       "1 ALLTOALL_EP 6000 2 ALLTOALL 8000 3 ALLREDUCE 0 50"});
  const auto time = [](Picoseconds bytes) { return Hop(bytes) + 50 * kNs; };
  const Picoseconds tp = time(1000) + time(2000);
  const Picoseconds total = 606 * kNs + tp + time(3000) + time(4000) + 6 * kNs;
  EXPECT_EQ(record.time, total);
  EXPECT_EQ(record.compute, 606 * kNs);
  EXPECT_EQ(record.exposedCommunication, total - 606 * kNs);
  EXPECT_THAT(record.exposedByGroup,
              ElementsAre(FieldsAre("EP", time(3000)), FieldsAre("TP", tp + time(4000))));
  EXPECT_THAT(record.collectives.at(0),
              FieldsAre("r0", "fwd", "TP", CollectiveKind::AllToAll, 2, 2000, "direct", 100 * kNs,
                        time(1000), 0, 0, std::nullopt, 0, 0, 0));

  EXPECT_THAT(table.layers[0].forward, FieldsAre(100 * kNs, time(1000), time(1000), 2000, 0.5));
  EXPECT_THAT(table.layers[0].weightGradient, FieldsAre(300 * kNs, 0, 0, 7, 0));
  EXPECT_EQ(table.exposedTp, tp);
  EXPECT_EQ(table.exposedEp, time(3000) + time(4000));
  EXPECT_EQ(table.total, total);
  EXPECT_EQ(table.passEnd, total - kNs);
  EXPECT_EQ(table.bubble, (total - 6 * kNs) * (3 - 1) / 4);
}

TEST_F(TrainingJobTest, TheFinalWaitIsSharedAmongTheWeightGradients) {
  const std::vector<std::string> rows(3, "0 NONE 0 0 NONE 0 0 ALLTOALL 4000 100");
  Run("HYBRID_TRANSFORMER", rows);
  EXPECT_EQ(WeightGradientOrder(), "r2r0r1");
  // Row 2 is issued after 4 ticks of the 9. Each delay overlaps the next collective.
  EXPECT_EQ(record.time, 4 * kNs + 3 * Hop(1000) + 100 * kNs);
  EXPECT_EQ(table.layers[2].weightGradient.exposed, Hop(1000) + 100 * kNs - 5 * kNs);
  EXPECT_EQ(table.layers[0].weightGradient.exposed, Hop(1000));
  EXPECT_EQ(table.layers[1].weightGradient.exposed, Hop(1000));
  EXPECT_EQ(table.layers[1].weightGradient.communication, record.time - 6 * kNs);
  EXPECT_EQ(table.exposedDp, record.time - 9 * kNs);
  EXPECT_THAT(record.busyQueues.at(0), IsEmpty());
  EXPECT_THAT(record.busyQueues.at(1).at(0), FieldsAre(4 * kNs, 4 * kNs + Hop(1000)));

  settings.Assign("SCHEDULING_POLICY=fifo");
  Run("HYBRID_TRANSFORMER", rows);
  EXPECT_EQ(WeightGradientOrder(), "r2r1r0");
}

TEST_F(TrainingJobTest, TheTwoStreamsRunAtOnce) {
  Run("HYBRID_TRANSFORMER model_parallel_NPU_group: 2",
      {"0 NONE 0 0 ALLTOALL 8000 0 NONE 0 0", "0 NONE 0 0 NONE 0 0 ALLTOALL 2000 0"});
  EXPECT_EQ(record.time, Hop(4000) + 6 * kNs);
  EXPECT_EQ(table.layers[1].weightGradient.communication, Hop(1000));
  EXPECT_EQ(table.exposedDp, 0);
}

TEST_F(TrainingJobTest, RanksThatWouldChooseDifferentlyUnderLifoDoNotDeadlock) {
  // Rank 0 is free when only row 1 waits; rank 1 is freed later, when row 0 is the newest.
  cluster = MakeCluster(2, 2);
  faults.lateness = [](const Transfer& transfer) {
    return transfer.to == 1 && transfer.operation == 0 ? kMillisecond : 0;
  };
  Run("DATA", {"0 NONE 0 0 NONE 0 50000 ALLTOALL 2000 0", "0 NONE 0 0 NONE 0 0 ALLTOALL 2000 0",
               "0 NONE 0 0 NONE 0 0 ALLTOALL 2000 0"});
  EXPECT_TRUE(record.complete);
  EXPECT_EQ(WeightGradientOrder(), "r2r1r0");
  EXPECT_GT(record.collectives.at(0).duration, kMillisecond);
  EXPECT_LT(table.layers[2].weightGradient.communication, kMillisecond);
}

TEST_F(TrainingJobTest, RandomWorkloadsFinishUnderRandomDelays) {
  std::mt19937 random(1);
  cluster = MakeCluster(8, 4);
  settings.Assign("SIMULATE_BROADCAST=1");
  faults.lateness = [&](const Transfer&) { return (1 << random() % 16) * kNs; };
  const auto kinds =
      Split("NONE ALLREDUCE ALLGATHER_EP REDUCESCATTER_DP_EP ALLTOALL BROADCAST", ' ');
  for (const SimaiPolicy& policy : SimaiPolicies()) {
    SCOPED_TRACE(policy.name);
    std::vector<std::string> rows(12);
    for (std::string& row : rows) {
      for (int step = 0; step < 3; ++step) {
        row += std::to_string(random() % 30'000) + " ";
        row += kinds[random() % kinds.size()] + " 5000 ";
      }
      row += policy.namedByRow ? "100 HYBRID_MODEL_DATA" : "100";
    }
    Run(std::string(policy.name) + " model_parallel_NPU_group: 2 ep: 2", rows);
    ASSERT_TRUE(record.complete);
    // All of rank 0's time is compute, exposed communication or a tick between steps.
    const Picoseconds ticks =
        table.exposed - table.exposedDp - table.exposedDpEp - table.exposedTp - table.exposedEp;
    EXPECT_THAT(ticks / kNs, ::testing::AnyOf(0, 12, 35, 36));
    EXPECT_GE(record.time, table.total);
  }
}

TEST_F(TrainingJobTest, RecomputationRepeatsRowsFromTheCheckpoint) {
  Run("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 4 checkpoints: 2 0 2 "
      "checkpoint_initiates: 2 4 1",
      std::vector<std::string>(5, "100 ALLTOALL 8000 0 NONE 0 0 NONE 0 0"));
  const std::vector<Picoseconds> passes = {2, 1, 2, 2, 1};
  for (std::size_t row = 0; row < passes.size(); ++row) {
    EXPECT_EQ(table.layers[row].forward.compute, passes[row] * 100 * kNs);
    EXPECT_EQ(table.layers[row].forward.communication, passes[row] * Hop(2000));
  }
  EXPECT_EQ(record.time, 8 * (100 * kNs + Hop(2000)) + (15 + 3 + 2) * kNs);
}

TEST_F(TrainingJobTest, ModelParallelInputGradientsOverlapTheWeightGradient) {
  Run("MODEL", std::vector<std::string>(2, "0 NONE 0 0 ALLTOALL 4000 3000 NONE 0 0"));
  EXPECT_EQ(record.collectives.size(), 1);
  EXPECT_EQ(table.layers[1].inputGradient.communication, Hop(1000));
  EXPECT_EQ(table.layers[1].inputGradient.exposed, Hop(1000) - 3001 * kNs);
  EXPECT_EQ(record.time, Hop(1000) + 3000 * kNs + 5 * kNs);
}

TEST_F(TrainingJobTest, EachPolicyRunsItsOwnComputeSteps) {
  const std::vector<std::string> rows(2, "100 NONE 0 10 NONE 0 1 ALLTOALL 0 0");
  for (const auto& [policy, compute, ticks] :
       {std::tuple("HYBRID_TRANSFORMER", 222, 6), std::tuple("MODEL", 222, 6),
        std::tuple("DATA", 212, 5), std::tuple("HYBRID_DLRM", 212, 5),
        std::tuple("DISTRIBUTED_INFERENCE", 200, 2), std::tuple("MICRO", 0, 0)}) {
    Run(policy, rows);
    EXPECT_EQ(record.compute, compute * kNs) << policy;
    EXPECT_EQ(record.time, (compute + ticks) * kNs) << policy;
  }
}

TEST_F(TrainingJobTest, DlrmHidesItsEmbeddingExchangesBehindTheBottomLayers) {
  const std::vector<std::string> rows = {"0 ALLTOALL 4000 0 ALLTOALL 4000 0 NONE 0 0",
                                         "2000 NONE 0 1000 NONE 0 0 NONE 0 0",
                                         "0 NONE 0 0 NONE 0 0 NONE 0 0"};
  Run("HYBRID_DLRM DLRM_LAST_BOTTOM_LAYER: 1", rows);
  EXPECT_EQ(table.layers[0].forward.exposed, Hop(1000) - 2001 * kNs);
  EXPECT_EQ(table.layers[0].inputGradient.exposed, Hop(1000) - 1003 * kNs);
  EXPECT_EQ(table.passEnd, record.time - kNs);
  Run("HYBRID_DLRM_ENHANCED DLRM_LAST_BOTTOM_LAYER: 1", rows);
  EXPECT_EQ(table.passEnd, record.time - Hop(1000) + 1003 * kNs);
}

TEST_F(TrainingJobTest, MicroRunsEveryRowInTurn) {
  Run("MICRO", {"1 NONE 0 1 NONE 0 1 ALLTOALL 4000 1", "1 NONE 0 1 NONE 0 1 ALLTOALL 8000 1"});
  EXPECT_EQ(record.collectives.at(1).start, Hop(1000) + kNs);
  EXPECT_EQ(record.collectives.at(1).duration, Hop(2000) + kNs);
}

TEST_F(TrainingJobTest, LogsEachIssueAndSkipOnceForTheJob) {
  log.SetLevel(LogLevel::Info);
  Run("HYBRID_TRANSFORMER model_parallel_NPU_group: 4",
      {"1500 ALLTOALL 4000 0 NONE 0 0 ALLREDUCE 8 0"});
  EXPECT_THAT(logged,
              ElementsAre("info: 1.500 us: issued all_to_all 'r0' (row 0, fwd, TP), 4000 bytes",
                          "info: 9.012 us: skipped all_reduce 'r0' (row 0, wg, DP): its group has "
                          "one rank"));
}

TEST_F(TrainingJobTest, ALostChunkIsNamedBeforeItsConsequences) {
  cluster = MakeCluster(64, 8);
  faults.lateness = [](const Transfer& transfer) {
    return transfer.from == 9 && transfer.to == 8 && transfer.operation == 1 ? kClockRange : 0;
  };
  Run("HYBRID_TRANSFORMER model_parallel_NPU_group: 8",
      {"10 ALLTOALL 8000 0 ALLTOALL 8000 0 ALLTOALL 8000 0"});
  EXPECT_THAT(
      record.obstacles,
      ElementsAre(AllOf(HasSubstr("1 chunk cannot arrive"), HasSubstr("16 of 64 ranks")),
                  AllOf(HasSubstr("rank 8 waits in all_to_all 'r0' (row 0, ig, TP) for"),
                        HasSubstr("from rank 9"), HasSubstr("no path leads there")),
                  "rank 0 waits in all_to_all 'r0' (row 0, wg, DP) for rank 8, which has not "
                  "started it",
                  HasSubstr("for rank 9, which has not started it")));
  EXPECT_EQ(record.collectives.size(), 1);
}

TEST_F(TrainingJobTest, AStoppedRunKeepsTheResultsSoFar) {
  cluster = MakeCluster(32, 8);
  const std::vector<std::string> rows(2, "1000 ALLTOALL 32000 0 NONE 0 0 NONE 0 0");
  faults.stopTime = 1401 * kNs + Hop(1000);
  Run("MODEL", rows);
  EXPECT_THAT(record.obstacles, ElementsAre(HasSubstr("stop time"), "rank 0 is still computing"));
  EXPECT_EQ(record.time, faults.stopTime);
  EXPECT_EQ(record.compute, 1400 * kNs);
  EXPECT_EQ(table.compute, 1400 * kNs);
  EXPECT_EQ(record.collectives.size(), 1);

  faults = {.stopTime = 2000 * kNs, .endAtStopTime = RunEnd::Interrupted};
  Run("MODEL", rows);
  EXPECT_THAT(record.obstacles.at(0), HasSubstr("interrupted"));
  EXPECT_THAT(record.obstacles.at(1), HasSubstr("under way"));
  EXPECT_THAT(record.busyQueues.at(0), ElementsAre(FieldsAre(1000 * kNs, 2000 * kNs)));
  EXPECT_THAT(record.collectives, IsEmpty());
}

TEST_F(TrainingJobTest, ALongRunOfInstantTasksNeedsNoDeepStack) {
  cluster = MakeCluster(1, 1);
  Run("MICRO", std::vector<std::string>(30'000, "0 NONE 0 0 NONE 0 0 ALLREDUCE 8 0"));
  EXPECT_TRUE(record.complete);
  EXPECT_EQ(record.time, 0);
}

TEST_F(TrainingJobTest, PlansTheBytesThatSimaiSent) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  TextReader cases(testing::ReferencePath("simai/reference/cases.csv"));
  cases.RequireLine("the heading");
  std::size_t checked = 0;
  while (const std::optional<Fields> line = cases.NextLine()) {
    std::string text;
    for (const std::string& word : line->Words()) text += word + " ";
    const std::vector<std::string> cells = Split(text, ',');
    TextReader topology(testing::ReferencePath("simai/topologies/" + cells[2]));
    const std::vector<std::string> sizes = topology.RequireLine("the sizes").Words();
    const auto gpus = std::stoi(sizes[0]) - std::stoi(sizes[2]) - std::stoi(sizes[3]);
    cluster = MakeCluster(static_cast<std::uint32_t>(gpus), 8);
    cluster.gpuType = sizes[5];
    Settings keys;
    DeclareTrainingKeys(keys);
    for (const std::string& assignment : Split(cells[3], ' ')) keys.Assign(assignment);

    TextReader workload(testing::ReferencePath("simai/workloads/" + cells[1]));
    const TrainingPlan plan{.jobs = {{ReadSimaiWorkload(workload, log)}}};
    const TrainingJob job(plan, cluster, ReadTrainingOptions(keys, cluster, plan, log), log);
    EXPECT_EQ(job.PlannedBytes(), std::stoull(cells[5])) << cells[0];
    ++checked;
  }
  EXPECT_GE(checked, 9);
}

}  // namespace
}  // namespace railyard
