#include <set>

#include <gtest/gtest.h>

#include "astra/backends/ns3/coasting/gains.h"

namespace railyard::coasting {
namespace {

TEST(Gains, SeverityGrowsByFourWithEachHalving) {
  EXPECT_EQ(SeverityOf(1), 0);
  EXPECT_EQ(SeverityOf(0.5), 4);
  EXPECT_EQ(SeverityOf(0.125), 12);
}

TEST(Gains, TrialsGrowAsTheSquareRootOfTheUses) {
  Gains gains;
  int trials = 0;
  for (int use = 0; use < 10'000; ++use) trials += gains.NeedsTrial({}) ? 1 : 0;
  EXPECT_EQ(trials, 100);
}

TEST(Gains, ASiteKeepsItsOwnSampleAndOthersDrawFromThoseOfTheirPlanAndSeverity) {
  Gains gains;
  gains.Add({.site = 1, .plan = 7, .severity = 4}, 0.5);
  gains.Add({.site = 2, .plan = 7, .severity = 4}, 1);
  EXPECT_EQ(gains.SampleFor({.site = 1, .plan = 7, .severity = 5}), 0.5);
  EXPECT_EQ(gains.SampleFor({.site = 1, .plan = 7, .severity = 8}), std::nullopt);
  EXPECT_EQ(gains.SampleFor({.site = 3, .plan = 6, .severity = 4}), std::nullopt);
  EXPECT_EQ(gains.MeanFor({.site = 1, .plan = 7, .severity = 4}), 0.75);
  std::set<std::optional<double>> drawn;
  for (std::uint64_t site = 3; site < 40; ++site) drawn.insert(gains.SampleFor({site, 7, 4}));
  EXPECT_EQ(drawn, (std::set<std::optional<double>>{0.5, 1}));
}

}  // namespace
}  // namespace railyard::coasting
