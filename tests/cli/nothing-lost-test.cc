#include <csignal>

#include "common/output-file.h"
#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

class NothingLost : public SimulationFixture {
 protected:
  NothingLost() { WriteCollective("endless.txt", 8, "ALLREDUCE", 10'000'000'000'000); }

  /// In `script`, the programs go by their names.
  ProcessResult Shell(const std::string& script) const {
    return RunProcess({"bash", "-c", "PATH=$0:$PATH; " + script, ProgramPath(".")},
                      {.cwd = m_folder.Path()});
  }

  ProcessResult Stop(const std::string& command, int signal, const std::string& afterFile) const {
    return Type(command, {.interruption = Interruption{signal, afterFile}});
  }
};

TEST_F(NothingLost, EveryCommandSaysWhatItReplacesEvenWhenQuiet) {
  const std::string workload = "railyard workload --model gpt3-760m --gpus 8 -o made --layers ";
  const std::vector<std::pair<std::string, std::string>> firstAndSecond = {
      {"railyard run -w job.txt -n net -o a --quiet", ""},
      {"railyard run -w job.txt -n net --set FCT_OUTPUT_FILE=./flows --quiet", ""},
      {"railyard analytical -w job.txt -nv 360 -nic 48 --quiet", ""},
      {"SimAI_analytical -w job.txt -nv 360 -nic 48 -r own-", ""},
      {"SimAI_simulator -w job.txt -n net", ""},
      {"railyard flows -n net --permutation 1kB --save-flows saved --quiet", ""},
      {"railyard replay -n net --trace-path dlrm-8gpu --output-path traces --quiet", ""},
      {"railyard topo -g 16 -o wires", " -bw 100Gbps"},
      {workload + "1", "2"}};
  for (const auto& [command, change] : firstAndSecond) {
    EXPECT_THAT(Type(command).err, Not(HasSubstr("replaces"))) << command;
    EXPECT_THAT(Type(command + change).err, HasSubstr("replaces the earlier")) << command;
  }
}

TEST_F(NothingLost, NoOutputTakesThePlaceOfAnInput) {
  Succeed("railyard run -w job.txt -n net -o out");
  const std::vector<std::pair<std::string, std::string>> commands = {
      {"run -w job.txt -n net -o new --set FCT_OUTPUT_FILE=./", "job.txt"},
      {"flows -n net --incast 2 --incast-size 1kB -o new --save-flows ", "net"},
      {"report out -o ", "out/summary.json"}};
  for (const auto& [command, input] : commands) {
    const std::string before = Contents(input);
    const ProcessResult run = Type(fmt::format("railyard {}{}", command, input));
    EXPECT_EQ(run.status, 2) << command;
    EXPECT_THAT(run.err, HasSubstr("this is an input"));
    EXPECT_EQ(Contents(input), before);
  }
}

TEST_F(NothingLost, AFolderThatAnotherRunIsWritingIsRefused) {
  std::filesystem::create_directory(m_folder.Path() / "out");
  const OutputFile other(m_folder.Path() / "out/summary.json");
  ExpectRefusal("railyard run -w job.txt -n net -o out", "another run is writing summary.json");
  ExpectRefusal("railyard analytical -w job.txt -nv 360 -nic 48 -o out", "another run is writing");
  EXPECT_THAT(List("out"), ::testing::ElementsAre("summary.json.partial"));
}

TEST_F(NothingLost, AConfsFileThatAnotherRunIsWritingGoesIntoTheFolder) {
  const OutputFile other(m_folder.Path() / "flows");
  EXPECT_THAT(Type("railyard run -w job.txt -n net -o out --set FCT_OUTPUT_FILE=./flows").err,
              HasSubstr("another run is writing ./flows"));
  EXPECT_FALSE(Lines("out/flows").empty());
}

TEST_F(NothingLost, AnUnwritablePathFailsBeforeAnythingIsSimulated) {
  const std::string job = "-w endless.txt -n net ";
  ExpectRefusal("railyard run " + job + "-o net/out", "net/out: cannot create the folder");
  WriteCollective("half.txt", 4, "ALLREDUCE", 10'000'000'000'000);
  ExpectRefusal("railyard run -w half.txt -w half.txt -n net -o net/out", "cannot create");
  ExpectRefusal("railyard analytical " + job + "--measure-bytes 10TB -o net/out", "cannot create");
  ExpectRefusal("railyard replay -n net --trace-path dlrm-8gpu --output-path /proc",
                "/proc: cannot write in the folder");
}

TEST_F(NothingLost, AFileThatDoesNotFitIsAnErrorAndTheEarlierRunIsKept) {
  Succeed("railyard run -w job.txt -n net -o out");
  const std::string earlier = Contents("out/report.html");
  const ProcessResult run = Shell("ulimit -f 24; railyard run -w job.txt -n net -o out");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("out/report.html: cannot write the file"));
  EXPECT_EQ(Contents("out/earlier/report.html"), earlier);
  EXPECT_THAT(Summary("out")["warnings"].dump(), HasSubstr("report.html could not be written"));
  std::vector<std::string> names = List("out");
  std::erase(names, "earlier");
  EXPECT_EQ(Summary("out")["files"], names);
}

TEST_F(NothingLost, AFullStandardOutputIsAnErrorThatSparesTheFiles) {
  const ProcessResult run = Shell("railyard run -w job.txt -n net -o out >/dev/full");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("cannot write to standard output"));
  EXPECT_EQ(Summary("out")["complete"], true);
}

TEST_F(NothingLost, AReaderThatHasGoneDoesNotCostTheResults) {
  const ProcessResult run =
      Shell("exec 3> >(:); wait $!; SimAI_simulator -w job.txt -n net >&3 2>&3");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(List(), Contains("ncclFlowModel_EndToEnd.csv"));
}

TEST_F(NothingLost, AnInterruptedRunDoesNotReplaceTheEarlierOne) {
  Succeed("railyard run -w job.txt -n net -o out");
  int number = 0;
  for (const char* flags : {"--reuse off", "--reuse on", "--reuse off -t 2", "--monitor"}) {
    const std::string earlier = Contents("out/summary.json");
    const ProcessResult run =
        Stop(fmt::format("railyard run -w endless.txt -n net -o out {}", flags),
             number == 0 ? SIGHUP : SIGTERM, "out/collectives.csv.partial");
    EXPECT_EQ(run.status, 130) << flags;
    const std::string aside = ++number == 1 ? "out/earlier" : fmt::format("out/earlier-{}", number);
    EXPECT_THAT(run.err, HasSubstr("kept in " + aside));
    EXPECT_EQ(Contents(aside + "/summary.json"), earlier);
    EXPECT_EQ(Summary("out")["complete"], false);
    EXPECT_THAT(List("out"), Not(Contains(EndsWith(".partial"))));
  }
}

TEST_F(NothingLost, SimaisFilesAreMarkedIncompleteUntilARunFinishes) {
  EXPECT_EQ(Stop("SimAI_simulator -w endless.txt -n net", SIGINT, "fct.txt.partial").status, 130);
  EXPECT_THAT(Contents("INCOMPLETE.txt"), HasSubstr("interrupted"));
  EXPECT_THAT(List(), Contains("ncclFlowModel_EndToEnd.csv"));
  Succeed("SimAI_simulator -w job.txt -n net");
  EXPECT_THAT(List(), Not(Contains("INCOMPLETE.txt")));
}

TEST_F(NothingLost, AKilledRunLeavesTheEarlierOneAndTheNextClearsItsDrafts) {
  Succeed("railyard run -w job.txt -n net -o out");
  Stop("railyard run -w endless.txt -n net -o out", SIGKILL, "out/collectives.csv.partial");
  EXPECT_EQ(Summary("out")["complete"], true);
  Succeed("railyard run -w job.txt -n net -o out");
  EXPECT_EQ(Summary("out")["files"], List("out"));
}

TEST_F(NothingLost, AnInterruptIsHeardWhileAShortcutReadsAnEndlessPlan) {
  for (const std::string flags : {"", " --fast-forward --reuse off"}) {
    const std::string command = "railyard run -w endless.txt -n net -o out" + flags;
    EXPECT_EQ(Stop(command, SIGINT, "out/collectives.csv.partial").status, 130);
    EXPECT_EQ(Summary("out")["complete"], false);
  }
}

TEST_F(NothingLost, AnInterruptDuringSetUpWritesNothing) {
  WriteCollective("half.txt", 4, "ALLREDUCE", 10'000'000'000'000);
  const ProcessResult run =
      Type("railyard run -w half.txt -w half.txt -n net -o out",
           {.interruption = Interruption{.signal = SIGTERM, .afterOutput = "alone"}});
  EXPECT_EQ(run.status, 130);
  EXPECT_THAT(run.err, AllOf(HasSubstr("interrupted"), HasSubstr("before")));
  EXPECT_THAT(List(), Not(Contains("out")));
}

}  // namespace
}  // namespace railyard::testing
