// No command loses an input or a file of the user's, and each may replace its own results.

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "simulation-fixture.h"

namespace railyard::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kListName = ".railyard-files";
constexpr const char* kNotOurs = "railyard did not write this file, or it has changed since";

class UsersFiles : public SimulationFixture {
 protected:
  UsersFiles() {
    m_folder.Write("one.txt", "1\n0 5 3 100 20000 0\n");
    m_folder.Write("study.yaml", "command: flows\ntopology: net\nflags: {f: one.txt}\n");
    m_folder.Write("paper.yaml", R"(title: One flow
variants: {size: {small: 2000}}
inputs: [net]
files: {flow.txt: "1\n0 5 3 100 $size 0\n"}
commands: [railyard flows -n net -f flow.txt -o .]
measures: {bytes: {file: flows.csv, column: bytes, by: [size]}}
findings: [{claim: Small, value: bytes, below: 5000}]
figure: [{bars: bytes, y: B}]
)");
  }

  std::filesystem::path At(const std::string& name) const { return m_folder.Path() / name; }

  void ExpectUntouched(const std::string& command, const std::string& name,
                       const std::string& cause) const {
    const std::string before = Contents(name);
    ExpectRefusal(command, cause);
    EXPECT_EQ(Contents(name), before) << command;
  }

  /// The folder of the only case of a study or an experiment.
  std::string CaseIn(const std::string& folder) const {
    return folder + "/cases/" + List(folder + "/cases").at(0);
  }
};

/// A command that ends with the flag of its folder, and a file that it writes there.
struct FolderCommand {
  const char* name;
  std::string command;
  std::string file;
};

void PrintTo(const FolderCommand& each, std::ostream* stream) {
  *stream << each.name;
}

class FolderOfCommand : public UsersFiles, public ::testing::WithParamInterface<FolderCommand> {};

TEST_P(FolderOfCommand, AFileOfTheUsersIsNotReplaced) {
  const std::string file = "out/" + GetParam().file;
  m_folder.Write(file, "mine\n");
  ExpectUntouched(GetParam().command + " out", file, fmt::format("{}: {}", file, kNotOurs));
  EXPECT_EQ(List("out").size(), 1);
}

TEST_P(FolderOfCommand, ACopyOfItsResultIsReplacedUntilTheUserEditsIt) {
  Succeed(GetParam().command + " first");
  std::filesystem::copy(At("first"), At("copy"), std::filesystem::copy_options::recursive);
  Succeed(GetParam().command + " copy");
  EXPECT_EQ(List("copy"), List("first"));

  const std::string file = "copy/" + GetParam().file;
  std::string text = Contents(file);
  text[text.size() / 2] ^= 1;
  m_folder.Write(file, text);
  if (GetParam().file == "summary.json") m_folder.Write(file, "{}");
  ExpectUntouched(GetParam().command + " copy", file, kNotOurs);
}

INSTANTIATE_TEST_SUITE_P(
    Each, FolderOfCommand,
    ::testing::Values(FolderCommand{"run", "railyard run -w job.txt -n net -o", "links.csv"},
                      FolderCommand{"bench", "railyard bench -n net --b 1K -o", "summary.json"},
                      FolderCommand{"flows", "railyard flows -n net -f one.txt -o", "flows.csv"},
                      FolderCommand{"analytical", "railyard analytical -w job.txt -nv 9 -o",
                                    "EndToEnd.csv"},
                      FolderCommand{"sweep", "railyard sweep study.yaml -o", "cases.csv"},
                      FolderCommand{"reproduce", "railyard reproduce paper.yaml -o", "figure.svg"}),
    ::testing::PrintToStringParamName());

TEST_F(UsersFiles, AnInputIsSafeUnderAnyNameOfAnOutput) {
  m_folder.Write("flows.csv", Contents("one.txt"));
  ExpectUntouched("railyard flows -n net -f flows.csv -o .", "flows.csv", "this is an input");
  m_folder.Write("out/collectives.csv", Contents("job.txt"));
  ExpectUntouched("railyard run -n net -w out/collectives.csv -o out/.", "out/collectives.csv",
                  "this is an input");
  std::filesystem::create_symlink("net", At("soft"));
  std::filesystem::create_hard_link(At("net"), At("hard"));
  for (const std::string name : {"net", "./net", "soft", "hard"}) {
    ExpectUntouched("railyard topo --spec net --svg " + name, "net", "this is an input");
  }
}

TEST_F(UsersFiles, TwoOutputsCannotShareAFile) {
  std::filesystem::create_symlink("both", At("link"));
  for (const std::string name : {"both", "./both", "link"}) {
    ExpectRefusal("railyard topo -g 16 -o both --svg " + name, "two outputs have this name");
  }
}

TEST_F(UsersFiles, AnOutputThatTheUserNamesIsWrittenWithANote) {
  m_folder.Write("wires", "older\n");
  EXPECT_THAT(Type("railyard topo --spec net -o wires").err, HasSubstr("replaces the earlier"));
  EXPECT_EQ(Contents("wires"), Contents("net"));
  EXPECT_THAT(List(), Not(Contains(kListName)));
}

TEST_F(UsersFiles, ASummaryWithoutChecksumsAndAStudyWithoutAListStandForTheirFiles) {
  Succeed("railyard sweep study.yaml -o out");
  const std::string own = CaseIn("out");
  nlohmann::json summary = Summary(own);
  summary.erase("checksums");
  m_folder.Write(own + "/summary.json", summary.dump());
  ASSERT_TRUE(std::filesystem::remove(At(own) / kListName));
  ASSERT_TRUE(std::filesystem::remove(At("out") / kListName));
  m_folder.Write("study.yaml", Contents("study.yaml") + "set: {CC_MODE: hpcc}\n");
  EXPECT_THAT(Succeed("railyard sweep study.yaml -o out"), HasSubstr("this process ran 1."));
  EXPECT_THAT(List(own), Not(Contains(HasSubstr("earlier"))));
}

TEST_F(UsersFiles, ACaseThatRunsAgainLosesOnlyItsOwnFiles) {
  const std::string study = Contents("study.yaml");
  m_folder.Write("study.yaml", study + "set: {FCT_OUTPUT_FILE: log.txt}\n");
  Succeed("railyard sweep study.yaml -o out");
  const std::string own = CaseIn("out");
  ASSERT_THAT(List(own), Contains("log.txt"));
  m_folder.Write(own + "/notes/why.md", "mine\n");
  m_folder.Write(own + "/plot.py", "mine\n");
  m_folder.Write(own + "/output.txt", "annotated\n");
  m_folder.Write("study.yaml", study);
  Succeed("railyard sweep study.yaml -o out");
  EXPECT_THAT(List(own), AllOf(Contains("plot.py"), Contains("notes"), Not(Contains("log.txt"))));
  EXPECT_EQ(Contents(own + "/output.txt.earlier"), "annotated\n");

  m_folder.Write(own + "/flows.csv", "sorted by hand\n");
  m_folder.Write("study.yaml", study + "set: {CC_MODE: hpcc}\n");
  ExpectUntouched("railyard sweep study.yaml -o out", own + "/flows.csv", kNotOurs);
}

TEST_F(UsersFiles, APageThatReportWroteIsReplacedAndTheUsersIsNot) {
  const std::string run = "railyard run -w job.txt -n net -o out";
  Succeed(run + " --no-report");
  m_folder.Write("out/report.html", "mine\n");
  ExpectUntouched("railyard report out", "out/report.html", kNotOurs);
  std::filesystem::remove(At("out/report.html"));
  Succeed("railyard report out");
  Succeed(run + " --seed 2");
}

TEST_F(UsersFiles, ASummaryWithoutChecksumsStandsForAPageThatWasAddedToItsRun) {
  const std::string run = "railyard run -w job.txt -n net -o out";
  Succeed(run + " --no-report");
  nlohmann::json summary = Summary("out");
  Succeed("railyard report out -o out/report.html");
  ExpectUntouched(run, "out/report.html", kNotOurs);
  summary.erase("checksums");
  m_folder.Write("out/summary.json", summary.dump());
  Succeed("railyard report out");
  m_folder.Write("out/report.html", "<title>mine</title>\n");
  ExpectUntouched(run, "out/report.html", kNotOurs);
}

TEST_F(UsersFiles, AScriptMayTakeEachSummaryOutOfOneFolder) {
  for (const std::string command : {"railyard flows -n net --incast 2 -o out --incast-size ",
                                    "railyard analytical -w job.txt -nic 9 -o out -nv "}) {
    std::filesystem::remove_all(At("out"));
    const auto collect = [&](const char* value) {
      Succeed(command + value);
      std::filesystem::rename(At("out/summary.json"), At("collected.json"));
      return List("out");
    };
    collect("10");
    const std::vector<std::string> names = collect("20");
    EXPECT_EQ(collect("30"), names) << command;
  }
  m_folder.Write("out/EndToEnd.csv", Contents("out/EndToEnd.csv") + "mine\n");
  EXPECT_THAT(Type("railyard analytical -w job.txt -nv 9 -o out").err, HasSubstr("is kept as"));
}

TEST_F(UsersFiles, ACaseWhoseSummaryIsDeletedRunsAgain) {
  Succeed("railyard sweep study.yaml -o out");
  const std::vector<std::string> names = List(CaseIn("out"));
  ASSERT_TRUE(std::filesystem::remove(At(CaseIn("out")) / "summary.json"));
  EXPECT_THAT(Succeed("railyard sweep study.yaml -o out"), HasSubstr("this process ran 1."));
  EXPECT_EQ(List(CaseIn("out")), names);
}

TEST_F(UsersFiles, WhatAPeerMayHaveLeftIsSetAsideOnce) {
  const std::vector<std::pair<std::string, std::string>> commands = {
      {"SimAI_simulator -w job.txt -n net", "ncclFlowModel_EndToEnd.csv"},
      {"SimAI_analytical -w job.txt -nv 9 -r a-", "results/a-EndToEnd.csv"},
      {"railyard topo --ro -g 16", "Rail_Opti_SingleToR_16g_8gps_400Gbps_H100"}};
  for (const auto& [command, name] : commands) {
    m_folder.Write(name, "theirs\n");
    EXPECT_THAT(Type(command).err, HasSubstr("is kept as")) << command;
    EXPECT_THAT(Type(command).err, Not(HasSubstr("is kept as"))) << command;
    EXPECT_EQ(Contents(name + ".earlier"), "theirs\n");
    EXPECT_NE(Contents(name), "theirs\n");
  }
}

TEST_F(UsersFiles, AWholeResultThatHasLostItsListIsStillReplaced) {
  Succeed("railyard reproduce paper.yaml -o out");
  const std::vector<std::string> names = List("out");
  ASSERT_TRUE(std::filesystem::remove(At("out") / kListName));
  Succeed("railyard reproduce paper.yaml -o out");
  EXPECT_EQ(List("out"), names);
}

}  // namespace
}  // namespace railyard::testing
