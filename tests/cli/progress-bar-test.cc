#include <algorithm>
#include <functional>
#include <sstream>

#include <gmock/gmock.h>

#include "tools/run/progress-bar.h"

namespace railyard::testing {
namespace {

class ProgressBarTest : public ::testing::Test {
 protected:
  using Seconds = ProgressBar::Seconds;
  using Style = ProgressBar::Style;

  /// Simulates from the time reached so far until `end`, with the share that `shareAt` gives.
  void Advance(ProgressBar& bar, int end, const std::function<double(double)>& shareAt) {
    while (m_now < end) {
      const Seconds now(++m_now);
      bar.Update(std::vector<Activity::State>{{1, "railyard run", now},
                                              {2, "simulating", now, shareAt(m_now), m_expected}});
    }
  }

  std::ptrdiff_t Lines() const { return std::ranges::count(m_out.str(), '\n'); }

  std::ostringstream m_out;
  Seconds m_expected{0};
  int m_now = 0;
};

TEST_F(ProgressBarTest, OnATerminalItEstimatesTheRestAndCleansUp) {
  {
    ProgressBar bar(m_out, Style::Terminal);
    bar.Update(std::vector<Activity::State>{{1, "railyard run", Seconds(0.2)}});
    EXPECT_EQ(m_out.str(), "");
    bar.Update(std::vector<Activity::State>{{1, "railyard run", Seconds(0.9)}});
    EXPECT_THAT(m_out.str(), ::testing::EndsWith("] railyard run; 0:01 elapsed"));
    Advance(bar, 8, [](double now) { return now / 32; });
    EXPECT_THAT(
        m_out.str(),
        ::testing::EndsWith("[##        ] simulating 25.0%; 0:08 elapsed, about 24 seconds left"));
  }
  EXPECT_THAT(m_out.str(), ::testing::EndsWith("left\r\033[K"));
}

TEST_F(ProgressBarTest, AShortRunLeavesNothingInALog) {
  ProgressBar bar(m_out, Style::Lines);
  bar.Expect(Seconds(59), "faster: less");
  // Even with a first share that would make it hours.
  Advance(bar, 3, [](double now) { return now / 10'000; });
  Advance(bar, 49, [](double now) { return now / 50; });
  EXPECT_EQ(m_out.str(), "");
}

TEST_F(ProgressBarTest, APhaseThatCannotTellItsEndShowsInALog) {
  ProgressBar bar(m_out, Style::Lines);
  Advance(bar, 12, [](double) { return 0; });
  EXPECT_EQ(m_out.str(), "progress: simulating; 0:10 elapsed\n");
}

TEST_F(ProgressBarTest, SoDoesOneWhosePartsCanTellTheirs) {
  ProgressBar bar(m_out, Style::Lines);
  bar.Update(std::vector<Activity::State>{{1, "railyard run", Seconds(12)},
                                          {2, "simulating", Seconds(11)},
                                          {3, "finding the routes", Seconds(10), 0.5}});
  EXPECT_EQ(
      m_out.str(),
      "progress: simulating, finding the routes 50.0%; 0:12 elapsed, about 10 seconds left\n");
}

TEST_F(ProgressBarTest, ARunThatOutlastsAShortEstimateWithNoPaceIsAnnounced) {
  ProgressBar bar(m_out, Style::Lines);
  m_expected = Seconds(35);
  bar.Expect(m_expected, "faster: less");
  Advance(bar, 60, [](double) { return 0; });
  EXPECT_THAT(m_out.str(), ::testing::Not(::testing::HasSubstr("note:")));
  Advance(bar, 61, [](double) { return 0; });
  EXPECT_THAT(
      m_out.str(),
      ::testing::HasSubstr(
          "note: this run has taken a minute, and cannot tell its end yet; faster: less\n"));
}

TEST_F(ProgressBarTest, ALongRunIsAnnouncedOnceAndAnHourOfItFillsFewLines) {
  ProgressBar bar(m_out, Style::Lines);
  m_expected = Seconds(7200);
  bar.Expect(m_expected, "faster: less");
  EXPECT_EQ(m_out.str(), "note: this run will take about 2 hours; faster: less\n");
  Advance(bar, 5, [](double) { return 0; });
  EXPECT_THAT(m_out.str(),
              ::testing::EndsWith("\nprogress: simulating; 0:05 elapsed, about 2 hours left\n"));
  Advance(bar, 3600, [](double now) { return now / (3600 * 11); });
  EXPECT_THAT(m_out.str(), ::testing::EndsWith("about 10 hours left\n"));
  EXPECT_EQ(m_out.str().rfind("note:"), 0);
  EXPECT_GE(Lines(), 60);
  EXPECT_LE(Lines(), 80);
}

TEST_F(ProgressBarTest, ARunThatSlowsDownIsAnnouncedByItsRecentPace) {
  ProgressBar bar(m_out, Style::Lines);
  bar.Expect(Seconds(2), "faster: less");
  Advance(bar, 10, [](double now) { return 0.5 + now / 1200; });
  EXPECT_EQ(m_out.str(),
            "note: at its pace so far, this run will take about 10 minutes; faster: less\n"
            "progress: simulating 50.8%; 0:10 elapsed, about 10 minutes left\n");
}

}  // namespace
}  // namespace railyard::testing
