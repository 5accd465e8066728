#include "fast-forward-fixture.h"

namespace railyard {
namespace {

using ::testing::HasSubstr;

/// These jobs do little but contend, which is the worst case for coasting.
constexpr double kTolerance = 0.08;

class CoastingTest : public testing::FastForwardFixture {
 protected:
  /// `tree` has 32 GPUs under eight ToRs and two spines, so paths collide.
  CoastingTest() {
    m_fastFlags = "--set COASTING=on";
    m_hopsTolerance = 0.15;  // a solo lacks the CNPs and the further ACKs that contention brings
    m_folder.Write("tree.yaml",
                   "shape: fat-tree\ngpus: 32\ngpus_per_server: 2\nnics_per_tor: 4\nspines: 2\n"
                   "nic_rate: 100Gbps\nnvlink_rate: 3600Gbps\n");
  }

  /// Four stages of eight GPUs, whose transfers take about as long as their compute.
  std::string Pipeline(std::uint32_t microBatches) const {
    std::string rows = "grad_param_comm -1 0 NONE 0 0 NONE 0 0 REDUCESCATTER 16000000 0\n";
    for (std::uint32_t batch = 0; batch < microBatches; ++batch)
      rows += "layer -1 500000 ALLREDUCE 1000000 1000000 ALLREDUCE 1000000 0 NONE 0 0\n";
    m_folder.Write("pipeline.txt",
                   fmt::format("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 ep: 1 "
                               "pp: 4 vpp: 1 ga: {} all_gpus: 32 pp_comm: 8000000\n{}\n{}",
                               microBatches, microBatches + 1, rows));
    return "railyard run -w pipeline.txt -n tree.yaml";
  }

  nlohmann::json Cost() const { return Summary("fast")["cost"]; }
};

TEST_F(CoastingTest, EpisodesThatMeetNoOtherKeepTheirTimesAndBytes) {
  EXPECT_GE(
      ExpectSameOutcome(
          CommandOf(
              {.fabric = "rails", .tp = 4, .collective = "ALLREDUCE", .megabytes = 8, .rows = 10}),
          1e-4),
      0.95);
  ExpectSameColumn("collectives.csv", kTimeColumn, 1e-3);
  ExpectSameColumn("links.csv", kBytesColumn, 0);
  EXPECT_EQ(Cost()["coasted"], true);
  EXPECT_EQ(Cost()["trials"], 0);
}

class CoastingRings : public CoastingTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(CoastingRings, ThatShareAThinLinkAreSampledForAShortTime) {
  EXPECT_GE(ExpectSameOutcome(CommandOf({.fabric = "thin",
                                         .tp = 2,
                                         .collective = "DP_ALLREDUCE",
                                         .megabytes = 800,
                                         .flags = GetParam()}),
                              kTolerance),
            0.6);
  ExpectSameColumn("links.csv", kBytesColumn);
  EXPECT_GT(Cost()["trials"], 0);
}

INSTANTIATE_TEST_SUITE_P(LargeCases, CoastingRings,
                         ::testing::Values("--set CC_MODE=dcqcn", "--set CC_MODE=dctcp",
                                           "--set CC_MODE=hpcc --set INT_MULTI=0",
                                           "--set CC_MODE=none --set FLOW_CONTROL=credit"));

class LoneRings : public CoastingRings {};

TEST_P(LoneRings, ThatDoNotSettleAreExtendedFromTheirStart) {
  // Without a window, DCQCN's deep cuts come after the start, which the manual gives as a limit.
  const double tolerance = GetParam().empty() ? kTolerance : 0.25;
  EXPECT_GE(ExpectSameOutcome(CommandOf({.fabric = "tree",
                                         .collective = "DP_ALLGATHER",
                                         .megabytes = 600,
                                         .flags = "--placement random-gpus " + GetParam()}),
                              tolerance),
            0.3);
  EXPECT_EQ(Summary("fast")["network"]["ecn_marks"] > 0,
            Summary("exact")["network"]["ecn_marks"] > 0);
  ExpectSameColumn("links.csv", kBytesColumn);
}

INSTANTIATE_TEST_SUITE_P(LargeCases, LoneRings, ::testing::Values("", "--set HAS_WIN=0"));

class CoastingPipelines : public CoastingTest, public ::testing::WithParamInterface<int> {};

TEST_P(CoastingPipelines, PayForTheirCollisionsAndNameThem) {
  const std::string command =
      fmt::format("{} --placement random --seed {}", Pipeline(24), GetParam());
  EXPECT_GE(ExpectSameOutcome(command, kTolerance), 0.5);
  ExpectSameColumn("links.csv", kBytesColumn);
  EXPECT_EQ(Summary("fast")["causes"][0]["kind"], Summary("exact")["causes"][0]["kind"]);
  // The collisions cost more than the tolerance.
  Succeed(Pipeline(24) + " --backend analytical -o alone");
  EXPECT_LT(Summary("alone")["result"]["time_us"].get<double>(),
            0.85 * Summary("exact")["result"]["time_us"].get<double>());
}

INSTANTIATE_TEST_SUITE_P(LargeCases, CoastingPipelines, ::testing::Values(1, 2, 3));

TEST_F(CoastingTest, WhatTheOthersSendWhileTheyWaitForAStragglerIsNotSentAgain) {
  for (const char* slowdown : {"1.5", "3", "12"}) {
    ExpectSameOutcome(CommandOf({.fabric = "thin",
                                 .collective = "ALLTOALL_EP",
                                 .megabytes = 16,
                                 .flags = fmt::format("--set SLOW_GPUS=3:{}", slowdown),
                                 .rows = 4}));
    ExpectSameColumn("collectives.csv", kTimeColumn);
  }
}

TEST_F(CoastingTest, MessagesOnOneConnectionTakeTurns) {
  std::string trace = "[";
  for (int message = 0; message < 2 * 50; ++message) {
    trace += fmt::format(R"({{"comms": "{}", "in_msg_size": 4000000, "out_msg_size": 4000000,
                              "dtype": "int8", "src_rank": 0, "dst_rank": 4, "use_batch": true}},)",
                         message % 2 == 0 ? "isend" : "irecv");
  }
  m_folder.Write("batch.json", trace + R"({"comms": "batch_isend_irecv"}])");
  ExpectSameOutcome("railyard replay -n flat.yaml --trace-path batch.json", 0.05);
  EXPECT_EQ(Cost()["trials"], 0);
  const double microsecondsOnTheWire = 50 * 4e6 * 8 / 100e3;
  EXPECT_GT(Summary("fast")["result"]["time_us"], microsecondsOnTheWire);
}

TEST_F(CoastingTest, GroupsOfOneRankAreNoObstacle) {
  ExpectSameOutcome("railyard bench -n flat.yaml --b 1M --e 1M --ranks 5 --multi-comms 4");
  EXPECT_EQ(Cost()["coasted"], true);
}

TEST_F(CoastingTest, NeitherThreadsNorTheEngineChangeAnything) {
  const std::string command = Pipeline(4) + " --fast-forward --set COASTING=on";
  Succeed(command + " -o one");
  for (const char* flags : {"-t 2", "--set ENGINE=default"}) {
    Succeed(command + " -o other " + flags);
    for (const std::string file : {"/collectives.csv", "/links.csv"})
      EXPECT_EQ(Contents("other" + file), Contents("one" + file)) << flags;
  }
  EXPECT_THAT(Summary("one")["warnings"].dump(), HasSubstr("the job coasts"));
}

TEST_F(CoastingTest, ASmallJobDoesNotCoastUnasked) {
  Succeed(Pipeline(4) + " --fast-forward -o fast");
  EXPECT_EQ(Cost()["coasted"], false);
}

TEST_F(CoastingTest, SaysWhyItCannotAndGoesOnWithPackets) {
  m_folder.Write("flows.txt", "1\n0 1 3 100 5000 0\n");
  WriteCollective("broadcast.txt", 8, "BROADCAST", 100000);
  const std::string job = "run -w job.txt --fast-forward ";
  for (const auto& [flags, reason] : std::vector<std::pair<std::string, std::string>>{
           {job + "--model simai", "draws a path of its own"},
           {job + "--set LOAD_BALANCER=spray --placement random-gpus", "not ECMP"},
           {job + "--set ERROR_RATE_PER_LINK=0.000001", "loses packets"},
           {job + "--set CC_MODE=pint", "state outside its flows"},
           {job + "--set FAULT_FILE=faults.txt", "faults change the fabric"},
           {job + "--background flows.txt", "background flows"},
           {job + "--reuse off", "no effect on this run: COASTING"},
           {"flows -f flows.txt --fast-forward", "no effect on this run: COASTING"},
           {"bench --pt2pt one2one --fast-forward", "no effect on this run: COASTING"},
           {"run -w job.txt", "no effect on this run: COASTING"},
           {"run -w broadcast.txt --fast-forward", "as in a broadcast"}}) {
    m_folder.Write("faults.txt", "1us link-loss 0 8 0\n");
    const testing::ProcessResult result =
        Type("railyard " + flags + " -n net --set COASTING=on -o fast");
    EXPECT_EQ(result.status, 0) << flags;
    EXPECT_THAT(result.err, HasSubstr(reason)) << flags;
    EXPECT_EQ(Cost()["coasted"], false) << flags;
  }
}

TEST_F(CoastingTest, WarnsIfPacketsGetStuckInATrial) {
  const std::string command = CommandOf(
      {.fabric = "thin",
       .tp = 2,
       .collective = "DP_ALLREDUCE",
       .megabytes = 100,
       .flags = "--set CC_MODE=none --set HAS_WIN=0 --set ENABLE_PFC=0 --set BUFFER_SIZE=1 "
                "--set RETRY_LIMIT=0"});
  ASSERT_THAT(Type(command + " -o exact").err, HasSubstr("the run did not finish"));
  EXPECT_THAT(Type(command + " --fast-forward --set COASTING=on -o fast").err,
              HasSubstr("got stuck in a trial"));
}

TEST_F(CoastingTest, StopsAtTheStopTime) {
  const testing::ProcessResult result =
      Type(Pipeline(4) + " --fast-forward --set COASTING=on --set SIMULATOR_STOP_TIME=3ms -o fast");
  EXPECT_THAT(result.err, HasSubstr("the run did not finish"));
  EXPECT_THAT(result.err, HasSubstr("which has not started it"));
  EXPECT_EQ(Summary("fast")["result"]["time_us"], 3000);
}

}  // namespace
}  // namespace railyard
