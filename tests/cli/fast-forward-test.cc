#include "fast-forward-fixture.h"

namespace railyard {
namespace {

using testing::SteadyCase;
using FastForwardTest = testing::FastForwardFixture;

class SteadyCases : public FastForwardTest, public ::testing::WithParamInterface<SteadyCase> {};

TEST_P(SteadyCases, AgreeWithEveryPacketAndSkipMostOfThem) {
  EXPECT_GE(ExpectSameOutcome(CommandOf(GetParam())), GetParam().leastSkipped);
  ExpectSameColumn("collectives.csv", kTimeColumn);
  if (GetParam().isCongested) {
    EXPECT_GT(Summary("exact")["network"]["max_queue_bytes"], 150'000);
  }
}

std::vector<SteadyCase> ListSteadyCases() {
  const std::string packets = " --reuse off";
  std::vector<SteadyCase> cases = {
      {"Ring", "flat", 1, "DP_ALLREDUCE", 400, ""},
      {"RingUnderHpcc", "flat", 1, "DP_ALLREDUCE", 400, "--set CC_MODE=hpcc"},
      {"RingOnNvlink", "rails", 4, "ALLREDUCE", 1500, "--set NCCL_ALGO=Ring" + packets},
      {"RingOverRails", "rails", 16, "ALLREDUCE", 800, "--set NCCL_ALGO=Ring"},
      {"ReduceScatter", "flat", 1, "DP_REDUCESCATTER", 800, ""},
      {"AllToAll", "flat", 8, "ALLTOALL", 400, ""},
      {"RepeatedRings", "rails", 4, "ALLREDUCE", 4, packets, false, 40},
      {"ThinLink", "thin", 2, "DP_ALLGATHER", 1200, "", true},
      {"ThinLinkUnderSwift", "thin", 2, "DP_ALLGATHER", 1600, "--set CC_MODE=swift", true, 1, 0.7},
      // NSCC keeps the queue short.
      {"ThinLinkUnderNscc", "thin", 2, "DP_ALLGATHER", 1600, "--set CC_MODE=nscc", false, 1, 0.6},
      {"ThinLinkWithCredits", "thin", 2, "DP_ALLREDUCE", 400,
       "--set FLOW_CONTROL=credit --set CC_MODE=none", true},
      {"ThinLinkWithPauses", "thin", 2, "DP_ALLGATHER", 1600, "--set CC_MODE=none --set HAS_WIN=0",
       true},
      {"ExpertAllToAll", "thin", 1, "ALLTOALL_EP", 4, "--set CC_MODE=none", true, 130},
      // Each of SimAI's chunks is a flow of its own.
      {"SimaiRing", "flat", 1, "DP_ALLREDUCE", 400, "--model simai"},
      {"SimaiRingOnNvlink", "rails", 4, "ALLGATHER", 1000, "--model simai" + packets},
      {"SimaiAllToAll", "flat", 8, "ALLTOALL", 400, "--model simai"},
      {"SimaiThinLink", "thin", 2, "DP_ALLGATHER", 1200, "--model simai", true},
      {"SimaiRepeatedAllToAll", "thin", 8, "ALLTOALL", 4, "--model simai --set CC_MODE=none", true,
       80},
  };
  for (const std::string scheme : {"dcqcn", "timely"}) {
    cases.push_back(
        {"ThinLink_" + scheme, "thin", 2, "DP_ALLREDUCE", 400, "--set CC_MODE=" + scheme, true});
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(LargeCases, SteadyCases, ::testing::ValuesIn(ListSteadyCases()),
                         ::testing::PrintToStringParamName());

TEST_F(FastForwardTest, DctcpsSawtoothIsNotTakenForASteadyRate) {
  ExpectSameOutcome(CommandOf({"", "thin", 2, "DP_ALLREDUCE", 200, "--set CC_MODE=dctcp"}));
  EXPECT_GT(Summary("exact")["network"]["ecn_marks"], 0);
}

class Crowds : public FastForwardTest, public ::testing::WithParamInterface<int> {};

TEST_P(Crowds, OfSimaisRingsThatNeverSettleAreFollowedInGlimpses) {
  m_folder.Write("crowd.yaml",
                 "shape: fat-tree\ngpus: 256\ngpus_per_server: 8\nnics_per_tor: 16\nspines: 8\n"
                 "nic_rate: 25Gbps\n");
  const std::string command =
      CommandOf({.fabric = "crowd",
                 .tp = 8,
                 .collective = "DP_ALLGATHER",
                 .megabytes = 256,
                 .flags = "--model simai --placement random --set PACKET_PAYLOAD_SIZE=4000"});
  // The exact time itself moves by a fifth from one seed to another.
  EXPECT_GE(ExpectSameOutcome(fmt::format("{} --seed {}", command, GetParam()), 0.1), 0.6);
}

INSTANTIATE_TEST_SUITE_P(LargeCases, Crowds, ::testing::Values(1));

TEST_F(FastForwardTest, SimaisEpisodesMayBeRebuiltDuringAGlimpse) {
  const std::string header = "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: ";
  m_folder.Write("long.txt",
                 header + "24 all_gpus: 24\n1\na -1 1 ALLREDUCE 3000000000 1 NONE 0 1 NONE 0 1\n");
  std::string rows;
  for (int row = 1; row <= 40; ++row) {
    rows += fmt::format("b{} -1 1 NONE 0 {} ALLGATHER 200000000 {} ALLGATHER 100000000 1\n", row,
                        row % 2 == 1 ? 25'000'000 + 17'171 * row : 1'500'000 + 37'117 * row,
                        1'000'000 + 71'313 * row);
  }
  m_folder.Write("short.txt", header + "4 all_gpus: 8\n40\n" + rows);
  m_folder.Write("slow.yaml",
                 "shape: fat-tree\ngpus: 32\nnic_rate: 10Gbps\nnvlink_rate: 40Gbps\n"
                 "nics_per_tor: 8\nspines: 4\n");
  Succeed(
      "railyard run -w long.txt -w short.txt -n slow.yaml --model simai --fast-forward "
      "--set AS_SEND_LAT=3 --no-slowdown -o out");
  const nlohmann::json network = Summary("out")["network"];
  EXPECT_EQ(network["bytes_delivered"], network["bytes_sent"]);
}

TEST_F(FastForwardTest, FlowsThatComeAndGoKeepTheirTimes) {
  constexpr std::size_t kFctColumn = 4;
  m_folder.Write("flows.txt",
                 "3\n1 0 3 100 150000000 0\n2 0 3 100 50000000 0.002\n4 5 3 100 100000000 0\n");
  for (const std::string recovery : {"go-back-n", "selective"}) {
    EXPECT_GE(ExpectSameOutcome("railyard flows -n flat.yaml -f flows.txt --set "
                                "CC_MODE=none --set LOSS_RECOVERY=" +
                                recovery),
              0.7);
    ExpectSameColumn("flows.csv", kFctColumn);
  }
}

TEST_F(FastForwardTest, RareLossesAreNotSkipped) {
  m_folder.Write("flows.txt", "1\n1 0 3 100 100000000 0\n");
  ExpectSameOutcome("railyard flows -n flat.yaml -f flows.txt --set ERROR_RATE_PER_LINK=0.00003");
  EXPECT_GT(Summary("exact")["network"]["drops"], 0);
  EXPECT_EQ(Summary("fast")["network"]["drops"], Summary("exact")["network"]["drops"]);
}

TEST_F(FastForwardTest, SkipsAgainAfterAStall) {
  m_folder.Write("flows.txt", "1\n1 0 3 100 200000000 0\n");
  m_folder.Write("faults.txt", "2ms link-down 0 16\n5ms link-up 0 16\n");
  EXPECT_GE(
      ExpectSameOutcome("railyard flows -n flat.yaml -f flows.txt --set FAULT_FILE=faults.txt"),
      0.9);
}

class DisturbedSkips : public FastForwardTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(DisturbedSkips, EndWhereTheDisturbanceComes) {
  m_folder.Write("faults.txt", "9ms link-rate 0 16 50Gbps\n");
  m_folder.Write("flows.txt", "1\n0 1 3 100 50000000 0.009\n");
  const std::string command = CommandOf(
      {.fabric = "flat", .collective = "DP_ALLGATHER", .megabytes = 240, .flags = GetParam()});
  // The run has so few rounds that sizes near this one are up to 6% off. A skip that went past the
  // disturbance would be off by a fifth.
  EXPECT_GE(ExpectSameOutcome(command + " --set CC_MODE=none", 0.07), 0.3);
  ExpectSameColumn("links.csv", kBytesColumn);
}

INSTANTIATE_TEST_SUITE_P(FastForward, DisturbedSkips,
                         ::testing::Values("--model simai --set FAULT_FILE=faults.txt",
                                           "--set FAULT_FILE=faults.txt",
                                           "--set SIMULATOR_STOP_TIME=9ms",
                                           "--background flows.txt"));

TEST_F(FastForwardTest, APeriodThatStraysFromItsSamplesIsSimulated) {
  // Thirty pairs of all-reduces, and then one that no other follows. A tree's ranks leave alike
  // however they entered, so its first samples agree. An all-to-all's do so only by chance.
  std::string rows;
  for (int row = 0; row < 61; ++row)
    rows += fmt::format("layer -1 {} ALLREDUCE 400000 0 NONE 0 0 NONE 0 0\n",
                        row % 2 == 0 ? 1000000 : 0);
  m_folder.Write("pairs.txt",
                 "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 8\n61\n" + rows);
  // Three pairs are the samples, and the last one strays from them.
  EXPECT_NEAR(
      ExpectSameOutcome("railyard run -w pairs.txt -n thin.yaml --reuse off --set NCCL_ALGO=Tree"),
      1 - 7.0 / 61, 0.005);
  ExpectSameColumn("collectives.csv", kTimeColumn);
}

TEST_F(FastForwardTest, SaysWhenItHasNoEffect) {
  EXPECT_THAT(Type("railyard run -w job.txt -n net --fast-forward --monitor -o out").err,
              ::testing::HasSubstr("--fast-forward has no effect with monitors"));
  EXPECT_EQ(Summary("out")["approximate"], false);
}

}  // namespace
}  // namespace railyard
