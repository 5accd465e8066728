#include <cmath>

#include "simulation-fixture.h"

namespace railyard {
namespace {

/// A workload of equal rows on one of the fixture's fabrics.
struct SteadyCase {
  std::string name;
  std::string fabric;
  std::uint32_t tp = 1;
  std::string collective;
  std::uint64_t megabytes = 0;
  std::string flags;
  /// Its senders together offer a link more than it carries.
  bool isCongested = false;
  std::uint32_t rows = 1;
};

void PrintTo(const SteadyCase& steady, std::ostream* out) {
  *out << steady.name;
}

class FastForwardTest : public testing::SimulationFixture {
 protected:
  /// `flat` is one switch, `rails` has no oversubscription, and `thin` has two ToRs of four NICs
  /// joined at the rate of one.
  FastForwardTest() {
    const std::string rates = "nic_rate: 100Gbps\nnvlink_rate: 3600Gbps\n";
    m_folder.Write(
        "flat.yaml",
        rates + "shape: fat-tree\ngpus: 8\ngpus_per_server: 1\nnics_per_tor: 8\ntiers: 1\n");
    m_folder.Write("rails.yaml",
                   rates + "gpus: 16\ngpus_per_server: 4\nnics_per_tor: 2\nspines: 2\n");
    m_folder.Write(
        "thin.yaml",
        rates + "shape: fat-tree\ngpus: 8\ngpus_per_server: 2\nnics_per_tor: 4\nspines: 1\n");
  }

  /// A collective named DP_KIND is on the data-parallel groups.
  std::string CommandOf(const SteadyCase& steady) const {
    const bool isDp = steady.collective.starts_with("DP_");
    const std::string step =
        fmt::format("{} {}", steady.collective.substr(isDp ? 3 : 0), steady.megabytes * 1'000'000);
    std::string workload = fmt::format(
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: {} ep: {} pp: 1 ga: 1\n{}\n",
        steady.tp, steady.collective.ends_with("_EP") ? 8 : 1, steady.rows);
    for (std::uint32_t row = 0; row < steady.rows; ++row) {
      workload += fmt::format("layer -1 1000000 {} 0 NONE 0 0 {} 0\n", isDp ? "NONE 0" : step,
                              isDp ? step : "NONE 0");
    }
    m_folder.Write("steady.txt", workload);
    return fmt::format("railyard run -w steady.txt -n {}.yaml {}", steady.fabric, steady.flags);
  }

  std::vector<double> Column(const std::string& file, std::size_t column) const {
    std::vector<double> values;
    const std::vector<std::string> lines = Lines(file);
    for (std::size_t i = 1; i < lines.size(); ++i)
      values.push_back(std::stod(Split(lines[i], ',').at(column)));
    return values;
  }

  /// Runs it into `exact` and `fast`, and gives the share of the hops that was skipped.
  double ExpectSameOutcome(const std::string& command, double tolerance = 0.01) {
    const int status = Type(command + " -o exact").status;
    EXPECT_EQ(Type(command + " -o fast --fast-forward").status, status);
    const nlohmann::json exact = Summary("exact");
    const nlohmann::json fast = Summary("fast");
    EXPECT_EQ(exact["approximate"], false);
    EXPECT_EQ(fast["approximate"], true);
    const auto ratio = [&](const char* section, const char* key) {
      return fast[section][key].get<double>() / exact[section][key].get<double>();
    };
    EXPECT_NEAR(ratio("result", "time_us"), 1, tolerance);
    EXPECT_NEAR(ratio("cost", "hops_represented"), 1, 0.03);
    const bool isCutShort = status != 0 || exact["result"].contains("flows");
    EXPECT_NEAR(ratio("network", "bytes_sent"), 1, isCutShort ? 0.01 : 0);
    EXPECT_NEAR(ratio("network", "bytes_delivered"), 1, isCutShort ? 0.01 : 0);
    const double skipped = 1 - fast["cost"]["hops_simulated"].get<double>() /
                                   exact["cost"]["hops_represented"].get<double>();
    RecordProperty("figures", fmt::format("time {:+.2f}%, skipped {:.1f}%",
                                          100 * (ratio("result", "time_us") - 1), 100 * skipped));
    return skipped;
  }

  void ExpectSameColumn(const std::string& file, std::size_t column) {
    const std::vector<double> exact = Column("exact/" + file, column);
    const std::vector<double> fast = Column("fast/" + file, column);
    ASSERT_EQ(fast.size(), exact.size());
    ASSERT_FALSE(exact.empty());
    for (std::size_t row = 0; row < exact.size(); ++row)
      EXPECT_NEAR(fast[row], exact[row], 0.05 * exact[row]) << file << " row " << row;
  }
};

class SteadyCases : public FastForwardTest, public ::testing::WithParamInterface<SteadyCase> {};

TEST_P(SteadyCases, AgreeWithEveryPacketAndSkipMostOfThem) {
  constexpr std::size_t kTimeColumn = 8;
  EXPECT_GE(ExpectSameOutcome(CommandOf(GetParam())), 0.8);
  ExpectSameColumn("collectives.csv", kTimeColumn);
  if (GetParam().isCongested) {
    EXPECT_GT(Summary("exact")["network"]["max_queue_bytes"], 150'000);
  }
}

std::vector<SteadyCase> ListSteadyCases() {
  const std::string simai = "--model simai ";
  const std::string nccl = "--model nccl ";
  const std::string packets = " --reuse off";
  std::vector<SteadyCase> cases = {
      {"Ring", "flat", 1, "DP_ALLREDUCE", 400, simai},
      {"RingUnderHpcc", "flat", 1, "DP_ALLREDUCE", 400, simai + "--set CC_MODE=hpcc"},
      {"RingOnNvlink", "rails", 4, "ALLGATHER", 1000, simai + packets},
      {"AllToAll", "flat", 8, "ALLTOALL", 400, simai},
      {"NcclRing", "flat", 1, "DP_ALLREDUCE", 400, nccl},
      {"NcclRingOnNvlink", "rails", 4, "ALLREDUCE", 1500, nccl + "--set NCCL_ALGO=Ring" + packets},
      {"NcclRingOverRails", "rails", 16, "ALLREDUCE", 800, nccl + "--set NCCL_ALGO=Ring"},
      {"NcclReduceScatter", "flat", 1, "DP_REDUCESCATTER", 800, nccl},
      {"NcclAllToAll", "flat", 8, "ALLTOALL", 400, nccl},
      {"RepeatedRings", "rails", 4, "ALLREDUCE", 4, simai + packets, false, 40},
      {"ThinLink", "thin", 2, "DP_ALLGATHER", 1200, simai, true},
      {"ThinLinkUnderSwift", "thin", 2, "DP_ALLGATHER", 1600, simai + "--set CC_MODE=swift", true},
      {"ThinLinkWithCredits", "thin", 2, "DP_ALLREDUCE", 400,
       nccl + "--set FLOW_CONTROL=credit --set CC_MODE=none", true},
      {"ThinLinkWithPauses", "thin", 2, "DP_ALLGATHER", 1600,
       simai + "--set CC_MODE=none --set HAS_WIN=0", true},
      {"ExpertAllToAll", "thin", 1, "ALLTOALL_EP", 4, nccl + "--set CC_MODE=none", true, 130},
      {"RepeatedAllToAll", "thin", 8, "ALLTOALL", 4, simai + "--set CC_MODE=none", true, 80},
  };
  for (const std::string scheme : {"dcqcn", "dctcp", "timely", "nscc"}) {
    cases.push_back({"NcclThinLink_" + scheme, "thin", 2, "DP_ALLREDUCE", 400,
                     "--model nccl --set CC_MODE=" + scheme, true});
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(LargeCases, SteadyCases, ::testing::ValuesIn(ListSteadyCases()),
                         ::testing::PrintToStringParamName());

class Crowds : public FastForwardTest, public ::testing::WithParamInterface<int> {};

TEST_P(Crowds, OfRingsThatNeverSettleAreFollowedInGlimpses) {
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

TEST_F(FastForwardTest, EpisodesMayBeRebuiltDuringAGlimpse) {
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
  constexpr std::size_t kBytesColumn = 3;
  m_folder.Write("faults.txt", "9ms link-rate 0 16 50Gbps\n");
  m_folder.Write("flows.txt", "1\n0 1 3 100 50000000 0.009\n");
  const std::string command = CommandOf(
      {.fabric = "flat", .collective = "DP_ALLGATHER", .megabytes = 240, .flags = GetParam()});
  // The run has so few rounds that one of them is nearly a percent.
  EXPECT_GE(ExpectSameOutcome(command + " --set CC_MODE=none", 0.02), 0.3);
  ExpectSameColumn("links.csv", kBytesColumn);
}

INSTANTIATE_TEST_SUITE_P(FastForward, DisturbedSkips,
                         ::testing::Values("--model simai --set FAULT_FILE=faults.txt",
                                           "--model nccl --set FAULT_FILE=faults.txt",
                                           "--model nccl --set SIMULATOR_STOP_TIME=9ms",
                                           "--model simai --background flows.txt"));

TEST_F(FastForwardTest, APeriodThatStraysFromItsSamplesIsSimulated) {
  constexpr std::size_t kTimeColumn = 8;
  // Thirty pairs of all-to-alls, and then one that no other follows.
  std::string rows;
  for (int row = 0; row < 61; ++row)
    rows += fmt::format("layer -1 {} ALLTOALL 2000000 0 NONE 0 0 NONE 0 0\n",
                        row % 2 == 0 ? 1000000 : 0);
  m_folder.Write("pairs.txt",
                 "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 8\n61\n" + rows);
  EXPECT_GE(ExpectSameOutcome("railyard run -w pairs.txt -n thin.yaml --model simai --set "
                              "CC_MODE=none"),
            0.4);
  ExpectSameColumn("collectives.csv", kTimeColumn);
}

TEST_F(FastForwardTest, SaysWhenItHasNoEffect) {
  EXPECT_THAT(Type("railyard run -w job.txt -n net --fast-forward --monitor -o out").err,
              ::testing::HasSubstr("--fast-forward has no effect with monitors"));
  EXPECT_EQ(Summary("out")["approximate"], false);
}

}  // namespace
}  // namespace railyard
