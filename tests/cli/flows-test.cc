#include "flows-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

class FlowsCommand : public FlowsFixture {};
class BackgroundFlows : public FlowsFixture {};

TEST_F(FlowsCommand, TimesALoneFlowAsTheClosedFormDoes) {
  m_folder.Write("one", "1\n0 1 3 100 100000 2\n");
  const std::string out = Succeed("railyard flows -n star -f one");
  EXPECT_THAT(List("results/one"),
              ElementsAre("fct.txt", "flows.csv", "links.csv", "pfc.txt", "report.html",
                          "report.json", "scenario.yaml", "slowdown.csv", "summary.json"));
  // 100 packets of 1,048 bytes, the last again at the switch, and a 60-byte ACK on two links.
  const double expectedUs = (101 * 1048 + 2 * 60) * 8 / 100e3 + 4;
  const NumberRow flow = Rows("results/one/flows.csv").at(0);
  EXPECT_NEAR(flow.at("fct_us"), expectedUs, 1e-6);
  EXPECT_EQ(flow.at("start_us"), 2e6);
  EXPECT_GE(flow.at("slowdown"), 1);
  EXPECT_LT(flow.at("slowdown"), 1.01);
  EXPECT_NEAR(Summary("results/one")["result"]["time_us"], 2e6 + expectedUs, 1e-6);
  EXPECT_NEAR(Rows("results/one/links.csv").at(0).at("utilisation"), 8.384 / expectedUs, 1e-6);
  EXPECT_THAT(out, ContainsRegex("100 kB to 1 MB +1 +1.00"));
  EXPECT_THAT(out, Not(HasSubstr("Iteration")));
}

TEST_F(FlowsCommand, StartsUnsortedFlowsOnTime) {
  m_folder.Write("f", "3\n0 1 3 9 3000\n1 2 3 9 0\n2 0 3 9 2.5\n");
  EXPECT_EQ(Succeed("railyard flows -n star -f f -o a --quiet"), "");
  Succeed("railyard flows -n star -f f -o b --start 1ms");
  std::vector<double> starts;
  for (const char* name : {"a/flows.csv", "b/flows.csv"}) {
    for (const NumberRow& flow : Rows(name)) starts.push_back(flow.at("start_us"));
  }
  EXPECT_THAT(starts, ElementsAre(0, 2.5e6, 3e9, 1e3, 2.5e6 + 1e3, 3e9 + 1e3));
}

TEST_F(FlowsCommand, SavesGeneratedFlowsThatGiveTheSameRunAndNeverBeatTheirIdeal) {
  m_folder.Write("cdf", "0 0\n1000 50\n60000 100\n");
  const std::string generate =
      "railyard flows -n net -f two --cdf cdf --load 30% --duration 40us --incast 5 --incast-size "
      "20kB --incast-load 0.1 --permutation 30kB";
  Succeed(generate + " -o a");
  Succeed(generate + " --save-flows saved");
  Succeed(generate + " --save-flows other --seed 2");
  Succeed("railyard flows -n net -f saved -o b");
  EXPECT_EQ(Contents("a/flows.csv"), Contents("b/flows.csv"));
  EXPECT_NE(Contents("saved"), Contents("other"));

  const std::vector<NumberRow> flows = Rows("a/flows.csv");
  EXPECT_EQ(flows.size(), Lines("saved").size() - 1);
  EXPECT_GT(flows.size(), 200);
  double bytes = 0;
  for (const NumberRow& flow : flows) {
    EXPECT_GE(flow.at("fct_us"), flow.at("ideal_us"));
    EXPECT_GE(flow.at("start_us"), 2e6);
    bytes += flow.at("bytes");
  }
  EXPECT_EQ(Summary("a")["network"]["bytes_delivered"], bytes);
  EXPECT_EQ(Summary("a")["result"]["flows"]["finished"], flows.size());
}

TEST_F(FlowsCommand, FollowsAPeerOnlyIfItIsNamedOrItsWholeConfIsGiven) {
  m_folder.Write("line", "GLOBAL_T 0\n");
  m_folder.Write("whole", "GLOBAL_T 0\nL2_ACK_INTERVAL 1\nL2_BACK_TO_ZERO 0\nRATE_BOUND 1\n");
  const auto settingsWith = [&](const std::string& flags) {
    Succeed("railyard flows -n star --permutation 1 -o out " + flags);
    const nlohmann::json settings = Summary("out")["settings"];
    return std::vector<std::string>{settings["MODEL"], settings["HEADER_BYTES"],
                                    settings["GLOBAL_T"], settings["HAS_WIN"], settings["RATE_AI"]};
  };
  EXPECT_THAT(settingsWith(""), ElementsAre("rdma", "48", "1", "0", "5Mb/s"));
  EXPECT_THAT(settingsWith("-c line"), ElementsAre("rdma", "48", "0", "0", "5Mb/s"));
  EXPECT_THAT(settingsWith("--model hpcc"), ElementsAre("hpcc", "48", "1", "0", "20Mbps"));
  EXPECT_THAT(settingsWith("-c whole"), ElementsAre("hpcc", "48", "0", "1", "50Mb/s"));
  EXPECT_THAT(settingsWith("-c whole --model simai"),
              ElementsAre("simai", "52", "1", "1", "50Mb/s"));
}

TEST_F(FlowsCommand, RunsAnHpccConfAlone) {
  m_folder.Write("mix/topology.txt", Contents("star"));
  m_folder.Write("mix/flow.txt", Contents("two"));
  m_folder.Write("mix/trace.txt", "2\n3\n99\n\nFirst line: the number of nodes\n");
  m_folder.Write(
      "mix/config.txt",
      "TOPOLOGY_FILE topology.txt\nFLOW_FILE mix/flow.txt\nTRACE_FILE moved/trace.txt\n"
      "TRACE_OUTPUT_FILE mix/mix.tr\nFCT_OUTPUT_FILE mix/fct.txt\nENABLE_TRACE 1\n"
      "PFC_OUTPUT_FILE mix/pfc.txt\nQLEN_MON_FILE mix/qlen.txt\nHAS_WIN 0\nBUFFER_SIZE 1\n"
      "QLEN_MON_START 2000000000\nQLEN_MON_END 3000000000\nSIMULATOR_STOP_TIME 4.00\n");
  EXPECT_THAT(Type("railyard flows -c mix/config.txt").err,
              MatchesRegex("[^\n]*trace.txt: the topology's nodes end at 3, so those listed from "
                           "99 on are not traced\n"));
  EXPECT_THAT(
      Lines("mix/fct.txt"),
      ::testing::Each(ContainsRegex("^0b000[01]01 0b000201 10000 100 100000[13] 2000000000 ")));
  EXPECT_EQ(Lines("mix/fct.txt").size(), 2);
  EXPECT_THAT(Lines("mix/pfc.txt").at(0), ContainsRegex("^2000[0-9]{6} [01] 0 1 1$"));
  const std::vector<std::string> qlen = Lines("mix/qlen.txt");
  ASSERT_EQ(qlen.size(), 11 * 4);
  EXPECT_EQ(qlen[0], "time: 2000000000");
  EXPECT_EQ(qlen[1], "3 1 1");
  EXPECT_EQ(qlen[40], "time: 3000000000");
  EXPECT_EQ(qlen[41], "3 1 10000001");
  EXPECT_GT(std::filesystem::file_size(m_folder.Path() / "mix/mix.tr"), 2000 * 56);

  m_folder.Write("one", "1\n0 1 3 100 1 2\n");
  Succeed("railyard flows -c mix/config.txt -f one");
  EXPECT_EQ(Lines("mix/fct.txt").size(), 1);
}

TEST_F(FlowsCommand, GeneratesNoMoreThanItNeedsOfAnEndlessStream) {
  const ProcessResult stopped = Type(
      "railyard flows -n star --incast 2 --incast-size 1kB --incast-load 0.1 --duration 100000 "
      "--set SIMULATOR_STOP_TIME=10us");
  EXPECT_EQ(stopped.status, 3);
  EXPECT_THAT(stopped.err, HasSubstr("1000000 or more had not started"));
}

TEST_F(FlowsCommand, SaysWhyFlowsAreLeft) {
  m_folder.Write("f", "3\n0 1 3 100 1 0\n0 2 3 100 9000000 0\n1 2 3 100 1 2\n");
  const ProcessResult stopped =
      Type("railyard flows -n star -f f -o a --set SIMULATOR_STOP_TIME=20us");
  EXPECT_EQ(stopped.status, 3);
  EXPECT_THAT(stopped.err, HasSubstr("came; at 20 us, 2 of 3 flows had not finished"));
  EXPECT_THAT(stopped.err, HasSubstr("the flow of 9 MB from node 0 to node 2 has"));
  EXPECT_THAT(stopped.err, HasSubstr("1 had not started; the next was due at 2 s"));
  EXPECT_EQ(Rows("a/flows.csv").size(), 1);
  EXPECT_EQ(Summary("a")["complete"], false);

  m_folder.Write("cut", "0 link-down 2 3\n");
  const ProcessResult cut = Type("railyard flows -n star -f f -o b --set FAULT_FILE=cut");
  EXPECT_EQ(cut.status, 3);
  EXPECT_THAT(cut.err, HasSubstr("2 of 3 flows"));
  EXPECT_THAT(cut.err, HasSubstr("no path leads from node 0 to node 2"));
}

TEST_F(FlowsCommand, RefusesBadInputBeforeWritingAnything) {
  m_folder.Write("cdf", "1000 100\n");
  m_folder.Write("f", "1\n0 3 3 100 1 2\n");
  const std::string flows = "railyard flows -n star ";
  ExpectRefusal(flows, "no flows are given");
  ExpectRefusal(flows + "-f f", "f:2: the destination is node 3");
  ExpectRefusal(flows + "-f two --load 0.3", "--load needs --cdf");
  ExpectRefusal(flows + "--cdf cdf --load 0.3", "--cdf needs --duration");
  ExpectRefusal(flows + "--cdf cdf --load 30 --duration 1ms", "--load: the load is '30'");
  ExpectRefusal(flows + "--incast 3 --incast-size 1", "from 1 to 2");
  ExpectRefusal(flows + "--incast 2 --incast-size 1 --incast-receiver 3", "the receiver is node 3");
  ExpectRefusal(flows + "--permutation 0", "--permutation: the size is 0");
}

TEST_F(BackgroundFlows, SlowTheJobAndEndWithIt) {
  Succeed("railyard run -w job.txt -n net -o alone");
  m_folder.Write("f", "3\n0 4 3 100 1000 2\n0 4 3 100 1000000000000 2\n1 5 3 100 1 9\n");
  const std::string out = Succeed("railyard run -w job.txt -n net -o both --background f");
  EXPECT_THAT(out, HasSubstr("Background flows      1 finished of 2 started"));
  const nlohmann::json alone = Summary("alone")["result"];
  const nlohmann::json both = Summary("both")["result"];
  EXPECT_GT(both["time_us"], alone["time_us"]);
  EXPECT_LT(both["time_us"], 1000);
  EXPECT_EQ(both["collectives"], alone["collectives"]);
  const std::vector<NumberRow> flows = Rows("both/flows.csv");
  ASSERT_EQ(flows.size(), 1);
  EXPECT_EQ(flows[0].at("bytes"), 1000);
  EXPECT_EQ(flows[0].at("start_us"), 0);

  Succeed("railyard run -w job.txt -n net -o slow --background f --set ENGINE=default");
  EXPECT_EQ(Summary("slow")["result"], both);
  EXPECT_EQ(Summary("slow")["network"], Summary("both")["network"]);
}

TEST_F(BackgroundFlows, ThatNeverStartChangeNothingAndAreReported) {
  Succeed("railyard run -w job.txt -n net -o alone");
  const ProcessResult late =
      Type("railyard run -w job.txt -n net -o late --permutation 1MB --start 1");
  EXPECT_EQ(late.status, 0);
  EXPECT_THAT(late.err, HasSubstr("no background flow started"));
  EXPECT_EQ(Contents("late/collectives.csv"), Contents("alone/collectives.csv"));
  EXPECT_EQ(Summary("late")["network"], Summary("alone")["network"]);
  const std::vector<NumberRow> lateLinks = Rows("late/links.csv");
  const std::vector<NumberRow> aloneLinks = Rows("alone/links.csv");
  ASSERT_EQ(lateLinks.size(), aloneLinks.size());
  // The run ends with the job, while its last few ACKs are still on their way.
  for (std::size_t link = 0; link < lateLinks.size(); ++link)
    EXPECT_NEAR(lateLinks[link].at("bytes"), aloneLinks[link].at("bytes") - 1000, 1000) << link;
}

}  // namespace
}  // namespace railyard::testing
