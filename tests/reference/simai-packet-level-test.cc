#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/reference/cases/packet-run.h"
#include "tests/reference/cases/simai-case.h"
#include "tests/support/files.h"
#include "tests/support/reference-cases.h"

namespace railyard::testing {

void PrintTo(const SimAiCase& simAiCase, std::ostream* out) {
  *out << simAiCase.name;
}

namespace {

/// SimAI does not repeat its own time for this case, so it is held to the range of eight runs of
/// SimAI instead of to the recorded one. docs/validation.md gives the cause.
constexpr std::string_view kUnrepeatableCase = "pxn";
constexpr double kShortestUnrepeatableUs = 1097.873;
constexpr double kLongestUnrepeatableUs = 1575.424;

/// The file as AICB wrote it, with the empty collectives that SimAI cannot finish; or none.
std::string UneditedWorkloadOf(const SimAiCase& simAiCase) {
  const std::string name = simAiCase.workload.filename();
  const std::size_t mark = name.find("_nonzero_");
  if (mark == std::string::npos) return "";
  const std::string prefix = "A100-" + name.substr(0, mark) + "-";
  for (const auto& file : std::filesystem::directory_iterator(simAiCase.workload.parent_path())) {
    if (file.path().filename().string().starts_with(prefix)) return file.path();
  }
  throw InputError("no workload's name starts with " + prefix);
}

void ExpectRowsAgree(const std::vector<RowTimes>& ours, const std::vector<RowTimes>& theirs) {
  ASSERT_FALSE(theirs.empty());
  ASSERT_EQ(ours.size(), theirs.size());
  const auto slackUs = [](double timeUs) { return std::max(0.03 * timeUs, 1.0); };
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const RowTimes& row = ours[i];
    const RowTimes& simAi = theirs[i];
    SCOPED_TRACE("row " + std::to_string(i) + ", " + simAi.name);
    EXPECT_EQ(row.name, simAi.name);
    EXPECT_NEAR(row.forwardUs, simAi.forwardUs, slackUs(simAi.forwardUs));
    EXPECT_NEAR(row.inputGradientUs, simAi.inputGradientUs, slackUs(simAi.inputGradientUs));
    EXPECT_NEAR(row.weightGradientUs, simAi.weightGradientUs, slackUs(simAi.weightGradientUs));
  }
}

void ExpectUneditedWorkloadAgrees(SimAiCase simAiCase, const PacketRun& firstSeed) {
  simAiCase.workload = UneditedWorkloadOf(simAiCase);
  if (simAiCase.workload.empty()) return;
  SCOPED_TRACE(simAiCase.workload);
  const ScratchFolder folder;
  EXPECT_EQ(RunEveryPacket(ArgumentsOf(simAiCase), 1, folder.Path()).outcome, firstSeed.outcome);
  if (simAiCase.seeds == 1) {
    ExpectRowsAgree(ReadRowTimes(folder.Path() / "EndToEnd.csv"), ReadRowTimes(simAiCase.report));
  }
}

using SimAiPacketLevel = ReferenceCaseTest<SimAiCase>;

TEST_P(SimAiPacketLevel, Agrees) {
  const SimAiCase& simAi = GetCase();
  const auto simAiBytes = static_cast<double>(simAi.bytes);
  double meanTimeUs = 0;
  for (std::uint32_t seed = 1; seed <= simAi.seeds; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const ScratchFolder folder;
    const PacketRun run = RunEveryPacket(ArgumentsOf(simAi), seed, folder.Path());
    EXPECT_NEAR(static_cast<double>(run.bytesDelivered), simAiBytes, 0.001 * simAiBytes);
    meanTimeUs += run.peersTimeUs / simAi.seeds;
    if (simAi.seeds == 1 && simAi.name != kUnrepeatableCase) {
      EXPECT_NEAR(run.timeUs, simAi.timeUs, simAi.tolerance * simAi.timeUs);
      ExpectRowsAgree(ReadRowTimes(folder.Path() / "EndToEnd.csv"), ReadRowTimes(simAi.report));
    }
    if (seed == 1) ExpectUneditedWorkloadAgrees(simAi, run);
  }
  if (simAi.name == kUnrepeatableCase) {
    EXPECT_GE(meanTimeUs, kShortestUnrepeatableUs);
    EXPECT_LE(meanTimeUs, kLongestUnrepeatableUs);
  } else {
    EXPECT_NEAR(meanTimeUs, simAi.timeUs, simAi.tolerance * simAi.timeUs);
  }
}

/// The large cases would take minutes under the sanitizers, where CI leaves them out.
std::vector<SimAiCase> CasesOfSize(bool large) {
  constexpr std::uint64_t kLargeBytes = 30'000'000'000;
  std::vector<SimAiCase> cases = ReadSimAiCases();
  std::erase_if(
      cases, [&](const SimAiCase& one) { return (one.bytes * one.seeds > kLargeBytes) != large; });
  return cases;
}

INSTANTIATE_TEST_SUITE_P(SmallCases, SimAiPacketLevel, ReferenceCases(CasesOfSize(false)),
                         ReferenceCaseName<SimAiCase>);
INSTANTIATE_TEST_SUITE_P(LargeCases, SimAiPacketLevel, ReferenceCases(CasesOfSize(true)),
                         ReferenceCaseName<SimAiCase>);

// Without this, a reader that missed some cases would pass in silence.
TEST(SimAiCases, CoverEveryReportAndBothUneditedWorkloads) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  std::vector<std::string> reports;
  for (const auto& file : std::filesystem::directory_iterator(ReferencePath("simai/reference"))) {
    if (file.path().string().ends_with(".EndToEnd.csv")) reports.push_back(file.path());
  }
  std::vector<std::string> covered;
  int unedited = 0;
  for (const SimAiCase& simAiCase : ReadSimAiCases()) {
    covered.push_back(simAiCase.report);
    if (!UneditedWorkloadOf(simAiCase).empty()) ++unedited;
  }
  EXPECT_THAT(covered, ::testing::UnorderedElementsAreArray(reports));
  EXPECT_EQ(unedited, 2);
}

TEST(SimAiCases, RowTimesComeFromTheTotalCommunicationColumns) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  const auto rows = ReadRowTimes(ReferencePath("simai/reference/gpt_small.EndToEnd.csv"));
  ASSERT_EQ(rows.size(), 49U);
  EXPECT_EQ(rows[1].weightGradientUs, 11532.31);
  EXPECT_EQ(rows[3].inputGradientUs, 91.912);
  EXPECT_EQ(rows.back().forwardUs, 43.64);
}

}  // namespace
}  // namespace railyard::testing
