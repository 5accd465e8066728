#include <ostream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/reference/cases/hpcc-case.h"
#include "tests/reference/cases/packet-run.h"
#include "tests/support/files.h"
#include "tests/support/reference-cases.h"

namespace railyard::testing {

void PrintTo(const HpccCase& hpccCase, std::ostream* out) {
  *out << hpccCase.flows << '_' << hpccCase.scheme;
}

namespace {

/// PINT rounds at random, and with only four flows one run says little: the recorded mean is 5.6%
/// below the HPCC simulator's own over 30 seeds. This case has a test of its own.
bool IsOneNoisyDraw(const HpccCase& hpccCase) {
  return hpccCase.flows == "staggered4" && hpccCase.scheme == "pint";
}

std::vector<HpccCase> HpccCasesOfSize(bool large) {
  std::vector<HpccCase> cases = ReadHpccCases();
  std::erase_if(cases, [&](const HpccCase& one) {
    return (one.flows == "hadoop50") != large || IsOneNoisyDraw(one);
  });
  return cases;
}

using HpccSimulator = ReferenceCaseTest<HpccCase>;

TEST_P(HpccSimulator, Agrees) {
  const HpccCase& hpccCase = GetCase();
  const ScratchFolder folder;
  const PacketRun run = RunEveryPacket(ArgumentsOf(hpccCase), 1, folder.Path());
  for (const HpccCase::Statistic& statistic : hpccCase.statistics) {
    EXPECT_NEAR(MeasureFctUs(folder.Path() / "flows.csv", statistic.name), statistic.fctUs,
                statistic.fctUs * statistic.tolerance)
        << statistic.name;
  }
  const bool hasNoWindow = hpccCase.scheme == "dcqcn" || hpccCase.scheme == "timely";
  EXPECT_EQ(run.pfcPauses > 0, hpccCase.flows == "incast60" && hasNoWindow) << run.pfcPauses;
}

INSTANTIATE_TEST_SUITE_P(Cases, HpccSimulator, ReferenceCases(HpccCasesOfSize(false)),
                         ReferenceCaseName<HpccCase>);
INSTANTIATE_TEST_SUITE_P(LargeCases, HpccSimulator, ReferenceCases(HpccCasesOfSize(true)),
                         ReferenceCaseName<HpccCase>);

TEST(HpccCases, StaggeredFlowsUnderPintAgreeOverSeeds) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  constexpr std::uint32_t kSeeds = 8;
  const std::vector<std::string> arguments = ArgumentsOf(HpccCase{"staggered4", "pint", {}});
  double meanUs = 0;
  double maxUs = 0;
  for (std::uint32_t seed = 1; seed <= kSeeds; ++seed) {
    const ScratchFolder folder;
    EXPECT_EQ(RunEveryPacket(arguments, seed, folder.Path()).pfcPauses, 0);
    meanUs += MeasureFctUs(folder.Path() / "flows.csv", "mean") / kSeeds;
    maxUs += MeasureFctUs(folder.Path() / "flows.csv", "max") / kSeeds;
  }
  // The HPCC simulator's means over 30 seeds, as in docs/validation.md.
  EXPECT_NEAR(meanUs / 5823, 1, 0.05);
  EXPECT_NEAR(maxUs / 6778, 1, 0.05);
}

// Without this, a reader that missed some cases would pass in silence.
TEST(HpccCases, CoverThreeKindsOfTrafficUnderFiveSchemes) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  std::size_t statistics = 0;
  for (const HpccCase& hpccCase : ReadHpccCases()) statistics += hpccCase.statistics.size();
  EXPECT_EQ(ReadHpccCases().size(), 3 * 5);
  EXPECT_EQ(statistics, (2 + 2 + 6) * 5);
}

}  // namespace
}  // namespace railyard::testing
