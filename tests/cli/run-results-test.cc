#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

class RunResults : public SimulationFixture {
 protected:
  /// An all-to-all over one slow spine, with thresholds so low that marks are drawn at random.
  std::string CongestedRun() const {
    Succeed("railyard topo -g 8 -gps 2 -npa 4 -psn 2 -apbw 100Gbps -o narrow");
    WriteCollective("a2a.txt", 8, "ALLTOALL", 4U << 20U);
    m_folder.Write("ecn.conf",
                   "L2_ACK_INTERVAL 1\nRP_TIMER 900\nEWMA_GAIN 0.00390625\nRATE_AI 50Mb/s\n"
                   "RATE_HAI 100Mb/s\nPACKET_PAYLOAD_SIZE 4000\nBUFFER_SIZE 4\n"
                   "KMIN_MAP 2 100000000000 10 400000000000 10\n"
                   "KMAX_MAP 2 100000000000 4000 400000000000 4000\n"
                   "PMAX_MAP 2 100000000000 0.5 400000000000 0.5\n");
    return "railyard run -w a2a.txt -n narrow -c ecn.conf ";
  }

  void ExpectSameResults(const std::string& a, const std::string& b) const {
    ASSERT_EQ(List(a), List(b));
    for (const std::string& name : List(a)) {
      if (name == "summary.json" || name == "scenario.yaml" || name.starts_with("report."))
        continue;  // they list the settings
      const std::string file = "/" + name;
      EXPECT_TRUE(Contents(a + file) == Contents(b + file)) << name;
    }
    EXPECT_EQ(Summary(a)["result"], Summary(b)["result"]);
    EXPECT_EQ(Summary(a)["network"], Summary(b)["network"]);
  }
};

TEST_F(RunResults, TheFilesOfAFolderAgreeWithEachOther) {
  const ProcessResult run = Type("railyard run -w job.txt -n net");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.out, AllOf(StartsWith("Iteration time"), EndsWith("results/job\n"),
                             Not(HasSubstr("relayed"))));
  ASSERT_THAT(List("results/job"),
              ElementsAre("EndToEnd.csv", "collectives.csv", "links.csv", "pfc.txt", "report.html",
                          "report.json", "scenario.yaml", "summary.json"));
  const nlohmann::json summary = Summary("results/job");
  EXPECT_EQ(summary["complete"], true);
  EXPECT_EQ(summary["files"], List("results/job"));

  // A ring of n moves (n - 1) buffers for each pass: two TP groups of 4, and four DP groups of 2.
  constexpr std::uint64_t kPayload = 2 * 3 * (2 * 262144 + 2 * 524288) + 4 * 2 * 1048576;
  EXPECT_EQ(summary["network"]["bytes_sent"], kPayload);
  EXPECT_EQ(summary["network"]["bytes_delivered"], kPayload);
  std::uint64_t flowBytes = 0;
  Succeed("railyard run -w job.txt -n net -o logged --set FCT_OUTPUT_FILE=logged/fct.txt");
  EXPECT_EQ(Summary("logged")["result"], summary["result"]);
  for (const std::string& line : Lines("logged/fct.txt")) {
    flowBytes += std::stoull(Split(line, ' ').at(4));
  }
  EXPECT_EQ(flowBytes, kPayload);

  const double timeUs = summary["result"]["time_us"];
  EXPECT_NEAR(summary["result"]["compute_us"].get<double>() +
                  summary["result"]["exposed_comm_us"].get<double>(),
              timeUs, 0.1);
  EXPECT_NEAR(std::stod(Split(Lines("results/job/EndToEnd.csv").back(), ',').back()), timeUs, 1);
  EXPECT_THAT(
      Lines("results/job/collectives.csv"),
      UnorderedElementsAre(StartsWith("name,"), StartsWith("embed,fwd,TP,all_reduce,4,262144,"),
                           StartsWith("mlp,fwd,TP,all_gather,4,524288,"),
                           StartsWith("mlp,ig,TP,reduce_scatter,4,524288,"),
                           StartsWith("embed,wg,DP,all_reduce,2,1048576,")));
  constexpr std::size_t kLinks = 8 + 8 + 4 * 2;
  EXPECT_EQ(Lines("results/job/links.csv").size(), 1 + 2 * kLinks);
}

TEST_F(RunResults, TheSameSeedGivesTheSameBytesAndAnotherDoesNot) {
  const std::string run = CongestedRun();
  Succeed(run + "--seed 7 -o a");
  Succeed(run + "--seed 7 -o b -t 4 --reuse off --model nccl --backend ns3 --quiet");
  Succeed(run + "--seed 8 -o c");
  ASSERT_GT(Summary("a")["network"]["ecn_marks"], 0);
  ExpectSameResults("a", "b");
  const auto repeatable = [&](const std::string& folder) {
    nlohmann::json summary = Summary(folder);
    summary.erase("cost");
    summary.erase("command");
    return summary;
  };
  EXPECT_EQ(repeatable("a"), repeatable("b"));
  EXPECT_NE(Summary("a")["network"], Summary("c")["network"]);
}

TEST_F(RunResults, Ns3sDefaultEngineGivesTheSameResults) {
  for (const std::string& run : {CongestedRun(), std::string("railyard run -w job.txt -n net ")}) {
    Succeed(run + "-o fast");
    Succeed(run + "-o default --set ENGINE=default");
    EXPECT_NE(Summary("fast")["settings"]["ENGINE"], Summary("default")["settings"]["ENGINE"]);
    ExpectSameResults("fast", "default");
  }
}

TEST_F(RunResults, ADefaultFolderIsNeverOverwritten) {
  for (int i = 0; i < 3; ++i) EXPECT_EQ(Succeed("railyard run -w job.txt -n net --quiet"), "");
  EXPECT_THAT(List("results"), ElementsAre("job", "job-2", "job-3"));
}

TEST_F(RunResults, ANamedFolderLosesTheEarlierRunAndNothingElse) {
  EXPECT_EQ(Type("railyard run -w job.txt -n net -o out --set FCT_OUTPUT_FILE=out/old").err, "");
  m_folder.Write("out/notes", "mine");
  EXPECT_THAT(Type("railyard run -w job.txt -n net -o out").err, HasSubstr("replaces the earlier"));
  EXPECT_THAT(List("out"), AllOf(Contains("notes"), Contains("pfc.txt"), Not(Contains("old"))));
}

TEST_F(RunResults, ANamedFileGoesToItsFolderOnlyIfThatExists) {
  EXPECT_THAT(Succeed("railyard run -w job.txt -n net -o out --set FCT_OUTPUT_FILE=./flows.txt "
                      "--set PFC_OUTPUT_FILE=no/such/pauses.txt"),
              HasSubstr("./flows.txt"));
  EXPECT_THAT(List(), ElementsAre("flows.txt", "job.txt", "net", "out"));
  EXPECT_THAT(List("out"), AllOf(Contains("pauses.txt"), Not(Contains("pfc.txt"))));
}

TEST_F(RunResults, TheFlowLogStopsAtItsLimit) {
  const ProcessResult run = Type(
      "railyard run -w job.txt -n net -o out --set FLOW_LOG_LIMIT=5 --set "
      "FCT_OUTPUT_FILE=out/fct.txt");
  EXPECT_THAT(run.err, HasSubstr("fct.txt stops after 5 lines; raise FLOW_LOG_LIMIT"));
  EXPECT_EQ(Lines("out/fct.txt").size(), 5);
}

TEST_F(RunResults, AFailedWriteExitsOneAndSparesTheOtherFiles) {
  const ProcessResult run =
      Type("railyard run -w job.txt -n net -o out --set FCT_OUTPUT_FILE=/dev/full");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("/dev/full: cannot write"));
  EXPECT_EQ(Summary("out")["complete"], true);
}

}  // namespace
}  // namespace railyard::testing
