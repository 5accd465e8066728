#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using RunSettings = SimulationFixture;

TEST_F(RunSettings, TheCommandLineBeatsTheConfWhichBeatsTheProfile) {
  WriteCollective("one.txt", 8, "ALLREDUCE", 1024);
  m_folder.Write("a.conf", "TOPOLOGY_FILE net\nHW_LAUNCH_US 110\n");
  Succeed("railyard run -w one.txt -c a.conf -o conf");
  Succeed("railyard run -w one.txt -c a.conf -o flag --set HW_LAUNCH_US=10");
  EXPECT_EQ(Summary("conf")["settings"]["HW_LAUNCH_US"], "110");
  EXPECT_EQ(Summary("flag")["settings"]["HW_LAUNCH_US"], "10");
  EXPECT_NEAR(Summary("conf")["result"]["time_us"].get<double>() -
                  Summary("flag")["result"]["time_us"].get<double>(),
              100, 1);
}

TEST_F(RunSettings, TheCommandLineBeatsSimaisVariablesWhichBeatTheConf) {
  m_folder.Write("a.conf", "TOPOLOGY_FILE net\nL2_ACK_INTERVAL 1\nAS_SEND_LAT 10\n");
  const ProcessOptions variable{.environment = {{"AS_SEND_LAT", "20"}}};
  Succeed("railyard run --model simai -w job.txt -c a.conf -o conf");
  Succeed("railyard run --model simai -w job.txt -c a.conf -o variable", variable);
  Succeed("railyard run --model simai -w job.txt -c a.conf -o flag --set AS_SEND_LAT=30", variable);
  EXPECT_EQ(Summary("conf")["settings"]["AS_SEND_LAT"], "10");
  EXPECT_EQ(Summary("variable")["settings"]["AS_SEND_LAT"], "20");
  EXPECT_EQ(Summary("flag")["settings"]["AS_SEND_LAT"], "30");
  EXPECT_LT(Summary("conf")["result"]["time_us"], Summary("variable")["result"]["time_us"]);
  EXPECT_LT(Summary("variable")["result"]["time_us"], Summary("flag")["result"]["time_us"]);
}

TEST_F(RunSettings, NothingIsIgnoredInSilenceEvenWhenQuiet) {
  m_folder.Write("a.conf", "L2_ACK_INTERVAL 1\nMON_START 0\nSPRAY 1\nFLOW_FILE x\n");
  const ProcessResult run = Type("railyard run -w job.txt -n net -c a.conf -o out --quiet",
                                 {.environment = {{"AS_SEND_LATT", "3"}}});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, AllOf(HasSubstr("a.conf:3: unknown key 'SPRAY'"),
                             HasSubstr("no effect on this run: FLOW_FILE, MON_START"),
                             HasSubstr("(did you mean AS_SEND_LAT?)")));
  EXPECT_THAT(Summary("out")["warnings"].dump(), HasSubstr("SPRAY"));
  EXPECT_THAT(Type("railyard run -w job.txt -n net -t 16 --set AS_SEND_LAT=0 --model simai").err,
              HasSubstr("runs on one thread"));
  EXPECT_THAT(Type("railyard run -w job.txt -n net --set HAS_WIN=0 --set has_win=1").err,
              HasSubstr("HAS_WIN more than once"));
  m_folder.Write("late.conf", "L2_ACK_INTERVAL 1\nFAULTS 5s switch-down 15\n");
  EXPECT_THAT(Type("railyard run -w job.txt -n net -c late.conf").err,
              HasSubstr("late.conf:2: the fault at 5 s had no effect"));
  m_folder.Write("empty.conf", "");
  EXPECT_THAT(Type("railyard run -w job.txt -n net -c empty.conf").err, HasSubstr("sets no key"));
}

TEST_F(RunSettings, TheLogLevelComesFromAFlagOrAVariable) {
  const std::string run = "railyard run -w job.txt -n net --set MON_END=1";
  const ProcessResult info = Type(run + " --log INFO");
  EXPECT_THAT(info.err, AllOf(HasSubstr("info: "), HasSubstr("mlp"), HasSubstr("warning: ")));
  EXPECT_THAT(info.out, Not(HasSubstr("info: ")));
  EXPECT_EQ(Type(run, {.environment = {{"AS_LOG_LEVEL", "1"}}}).err, info.err);
  EXPECT_EQ(Type(run + " --log error", {.environment = {{"AS_LOG_LEVEL", "INFO"}}}).err, "");
}

TEST_F(RunSettings, BadInputWritesNothing) {
  m_folder.Write("bad-net", "3 1 2\n2\n0 2 400Gbps 1us 0\n1 7 400Gbps 1us 0\n");
  m_folder.Write("bad.conf", "CC_MODE 1\nPACKET_PAYLOAD_SIZE big\n");
  m_folder.Write("bad-job", "MICRO\n1\nrow -1 soon NONE 0 1 NONE 0 1 ALLREDUCE 8 1\n");
  ExpectRefusal("railyard run -n net", "expected -w FILE");
  ExpectRefusal("railyard run -w job.txt", "expected -n FILE");
  ExpectRefusal("railyard run -w job.txt -n bad-net", "bad-net:4: ");
  ExpectRefusal("railyard run -w bad-job -n net", "bad-job:3: ");
  ExpectRefusal("railyard run -w net -n job.txt", "job.txt:1: ");
  const std::string run = "railyard run -w job.txt -n net ";
  ExpectRefusal(run + "-w job.txt", "the jobs need 16 GPUs");
  ExpectRefusal(run + "-c bad.conf", "bad.conf:2: ");
  ExpectRefusal(run + "-c missing.conf", "missing.conf: cannot read");
  ExpectRefusal(run + "--set CC_MOD=1", "(did you mean CC_MODE?)");
  ExpectRefusal(run + "--model rccl", "expected nccl or simai");
  ExpectRefusal(run + "--backend htsim", "expected ns3");
  ExpectRefusal(run + "--reuse maybe", "expected on or off");
  ExpectRefusal(run + "--log LOUD", "--log: the log level is 'LOUD'");
  ExpectRefusal(run + "-t 0", "-t: the number of threads");
  ExpectRefusal(run + "-o net/out", "net/out: cannot create the folder");
  ExpectRefusal(run + "-o out --set PFC_OUTPUT_FILE=out/links.csv", "two outputs have this name");
}

}  // namespace
}  // namespace railyard::testing
