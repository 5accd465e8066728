#include <cmath>
#include <csignal>

#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class RunEndings : public SimulationFixture {
 protected:
  /// Runs to the end, and gives the payload delivered.
  std::uint64_t Delivered(const std::string& flags) const {
    Succeed("railyard run -o out " + flags);
    const nlohmann::json summary = Summary("out");
    EXPECT_EQ(summary["complete"], true) << flags;
    EXPECT_EQ(summary["network"]["bytes_sent"], summary["network"]["bytes_delivered"]) << flags;
    return summary["network"]["bytes_delivered"];
  }

  void ExpectResultsSoFar() const {
    EXPECT_EQ(Summary("out")["complete"], false);
    EXPECT_FALSE(Summary("out")["obstacles"].empty());
    EXPECT_EQ(Summary("out")["files"], List("out"));
  }
};

TEST_F(RunEndings, AFaultThatCutsOffAGpuExitsThreeAndNamesAWaitingRank) {
  WritePair();
  m_folder.Write("cut", "1ns link-down 1 2\n");
  WriteCollective("two.txt", 2, "ALLREDUCE", 65536);
  const ProcessResult run =
      Type("railyard run -w two.txt -n pair --set FAULT_FILE=cut -o out --quiet");
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, AllOf(ContainsRegex("[Rr]anks? 0"), HasSubstr("only"), HasSubstr("path")));
  ExpectResultsSoFar();
}

TEST_F(RunEndings, TheStopTimeExitsThreeAndNamesAWaitingRank) {
  // Halfway through the second collective.
  Succeed("railyard run -w job.txt -n net -o whole");
  const std::vector<std::string> row = Split(Lines("whole/collectives.csv").at(2), ',');
  const double stopUs = std::round(std::stod(row.at(7)) + std::stod(row.at(8)) / 2);
  const ProcessResult run = Type(
      fmt::format("railyard run -w job.txt -n net -o out --set SIMULATOR_STOP_TIME={}us", stopUs));
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err,
              AllOf(HasSubstr("stop time"), ContainsRegex("[Rr]anks? 0"), HasSubstr("'mlp'")));
  ExpectResultsSoFar();
  EXPECT_LE(Summary("out")["result"]["time_us"], stopUs);
  EXPECT_GT(Summary("out")["network"]["bytes_delivered"], 0);
}

TEST_F(RunEndings, ASignalExits130WithTheResultsSoFar) {
  WritePair();
  WriteCollective("endless.txt", 2, "ALLREDUCE", 10'000'000'000'000);
  for (const int signal : {SIGINT, SIGTERM}) {
    std::filesystem::remove_all(m_folder.Path() / "out");
    const ProcessResult run = Type("railyard run -w endless.txt -n pair -o out",
                                   {.interruption = Interruption{signal, "out"}});
    EXPECT_EQ(run.status, 130);
    EXPECT_THAT(run.err, HasSubstr("interrupt"));
    ExpectResultsSoFar();
  }
}

TEST_F(RunEndings, GpusRelayOnAMeshAndTheSummarySaysSo) {
  m_folder.Write("ring",
                 "4 4 0 0 4 H100\n\n0 1 400Gbps 1us 0\n1 2 400Gbps 1us 0\n"
                 "2 3 400Gbps 1us 0\n3 0 400Gbps 1us 0\n");
  WriteCollective("a2a.txt", 4, "ALLTOALL", 400'000);
  EXPECT_THAT(Succeed("railyard run -w a2a.txt -n ring -o out --set FCT_OUTPUT_FILE=out/fct.txt"),
              HasSubstr("GPUs relayed"));
  // Each GPU has one peer that is not its neighbour, out of three.
  EXPECT_EQ(3 * Summary("out")["network"]["relayed_flows"].get<std::size_t>(),
            Lines("out/fct.txt").size());
}

TEST_F(RunEndings, TpWiderThanAServerFinishesWithNvls) {
  Succeed("railyard topo --ro -g 16 -psn 2 -o two-servers");
  WriteCollective("wide.txt", 16, "ALLREDUCE", 4U << 20U);
  for (const std::string nvls :
       {"--set NCCL_ALGO=NVLSTree", "--model simai --set AS_NVLS_ENABLE=1"})
    EXPECT_GE(Delivered("-w wide.txt -n two-servers " + nvls), 16 * (4U << 20U));
}

TEST_F(RunEndings, AShareAboveFourGigabytesFinishesInSlicesOrAsOneOfSimaisFlows) {
  WriteStar("pair", 2, "100Gbps", "1us");
  WriteCollective("huge.txt", 2, "ALLGATHER", 9'000'000'000);
  for (const std::string model : {"", " --model simai"}) {
    EXPECT_EQ(
        Delivered("-w huge.txt -n pair --set PACKET_PAYLOAD_SIZE=60000 --set HAS_WIN=0" + model),
        9'000'000'000);
    // With no window to wait for, each GPU sends its half at 12.5 bytes a nanosecond.
    EXPECT_NEAR(Summary("out")["result"]["time_us"].get<double>(), 360'000, 3600) << model;
  }
}

TEST_F(RunEndings, FlowsAroundMultiplesOfThePayloadFinish) {
  WritePair();
  for (const std::uint64_t flowBytes : {2048U, 8999U, 9000U, 9001U, 17'999U, 18'000U, 18'001U}) {
    WriteCollective("odd.txt", 2, "ALLGATHER", 2 * flowBytes);
    // Simple adds no flags, so each share is a flow of just that size.
    EXPECT_EQ(
        Delivered("-w odd.txt -n pair --set PACKET_PAYLOAD_SIZE=9000 --set NCCL_PROTO=Simple"),
        2 * flowBytes);
  }
}

}  // namespace
}  // namespace railyard::testing
