#include <gmock/gmock.h>

#include "astra/analysis/flow-statistics.h"
#include "common/words.h"
#include "formats/results/flow-tables.h"

namespace railyard {
namespace {

class FlowResultFiles : public ::testing::Test {
 protected:
  void Add(std::uint64_t bytes, std::int64_t slowdown) {
    const FlowRecord flow{.source = 1,
                          .destination = 2,
                          .bytes = bytes,
                          .start = 2 * kSecond,
                          .duration = slowdown * kMicrosecond,
                          .ideal = kMicrosecond};
    m_results.Add(flow);
    m_csv += FormatFlowsCsvRow(flow);
  }

  std::string m_csv = FormatFlowsCsvHeader();
  FlowStatistics m_results;
};

TEST_F(FlowResultFiles, GivePercentilesByTwentiethAndByPowerOfTen) {
  for (std::int64_t i = 200; i > 0; --i) Add(static_cast<std::uint64_t>(10 * i), i);
  const std::vector<std::string> rows = Split(FormatSlowdownCsv(m_results.Record(0)), '\n');
  ASSERT_EQ(rows.size(), 22);
  EXPECT_EQ(rows[1], "10,100,10,5.500000,6.000000,10.000000,10.000000,10.000000");
  EXPECT_THAT(rows[20], ::testing::StartsWith("1910,2000,10,195.5"));
  EXPECT_EQ(FormatSlowdownTable(m_results.Record(0)),
            "Slowdown by size        flows     mean      p50      p95      p99      max\n"
            "  under 1 kB               99    50.00    50.00    95.00    99.00    99.00\n"
            "  1 kB to 10 kB           101   150.00   150.00   195.00   199.00   200.00\n"
            "  all                     200   100.50   101.00   191.00   199.00   200.00\n\n");
  EXPECT_EQ(m_results.Record(200).meanDuration, 100'500 * kNanosecond);
}

TEST_F(FlowResultFiles, KeepFlowsOfOneSizeInOneRow) {
  EXPECT_EQ(FormatSlowdownTable(m_results.Record(0)), "");
  Add(500, 3);
  Add(500, 1);
  EXPECT_EQ(FormatSlowdownCsv(m_results.Record(0)),
            "min_bytes,max_bytes,flows,mean,p50,p95,p99,max\n"
            "500,500,2,2.000000,3.000000,3.000000,3.000000,3.000000\n");
  EXPECT_THAT(m_csv, ::testing::StartsWith("src,dst,bytes,start_us,fct_us,ideal_us,slowdown\n"
                                           "1,2,500,2000000.000000,3.000000,1.000000,3.000000\n"));
}

}  // namespace
}  // namespace railyard
