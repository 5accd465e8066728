#include <functional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "common/text-reader.h"
#include "common/words.h"
#include "formats/hpcc/flow-logs.h"
#include "formats/simai/dimension-utilization.h"
#include "formats/simai/end-to-end-csv.h"
#include "formats/simai/simai-console.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(EndToEndCsv, HasSimaisLayout) {
  constexpr Picoseconds kUs = kMicrosecond;
  const LayerTimes layer{.name = "a,b",
                         .forward = {kUs, 500 * kUs, kSecond / 2, 1U << 30U, 1.75},
                         .weightGradient = {2 * kUs, 0, 0, 4096, 0},
                         .inputGradient = {3 * kUs + kNanosecond, 0, 0, 0, 0}};
  const LayerTable table{.layers = {layer, layer},
                         .exposedTp = 1000 * kUs,
                         .bubble = 125 * kUs,
                         .compute = 250 * kUs,
                         .exposed = 1000 * kUs,
                         .total = 1250 * kUs};
  const std::string row =
      "\"a,b\",test1,1.000000,2.000000,3.001000,500.000000,0.000000,0.000000,500000.000000,"
      "2.000000,3.500000,0.000000,inf,0.000000,0.000000,-nan,0.000000,1250.000000";
  EXPECT_THAT(
      Split(FormatEndToEndCsv(table), '\n'),
      ElementsAre(EndsWith(", Total time"),
                  "test1, 0 (0.00%), 0 (0.00%), 1000 (80.00%), 0 (0.00%), 0 (0.00%), 125 (10.00%), "
                  "250 (20.00%), 1000 (80.00%), 1250",
                  EndsWith(",workload finished at"), row, row,
                  "SUM,test1,2.000000,4.000000,6.002000,1000.000000,0.000000,0.000000,"
                  "1000000.000000,NONE,NONE,0.000000,NONE,NONE,0.000000,NONE,NONE",
                  "total exposed comm,1000.000000,total comp,250.000000,total time,1250.000000",
                  ""));
}

TEST(EndToEndCsv, GivesSimaisFileDigitForDigitFromItsTimes) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  const auto layer = [](Picoseconds exposedNs, Picoseconds communicationNs, std::uint64_t mib) {
    return LayerTimes{.name = "embedding_layer",
                      .forward = {556 * kMicrosecond},
                      .weightGradient = {kNanosecond, exposedNs * kNanosecond,
                                         communicationNs * kNanosecond, mib << 20U, 2 * 31.0 / 32},
                      .inputGradient = {kNanosecond}};
  };
  const LayerTable table{
      .layers = {layer(3'807'900, 3'807'901, 16), layer(0, 5'383'135, 32), layer(0, 2'890'003, 64)},
      .exposedDp = 3'807'900'000,
      .compute = 1'668'006'000,
      .exposed = 5'383'139'000,
      .total = 7'051'145'000};
  EXPECT_EQ(FormatEndToEndCsv(table),
            ReadTextFile(ReferencePath("simai/reference/dp_rail.EndToEnd.csv")));
}

class CappedFiles : public ::testing::Test {
 protected:
  std::string Written(std::uint64_t mostLines, const std::function<void(CappedFile&)>& write) {
    OutputFile file(m_folder.Path() / "log.txt");
    CappedFile capped(file, mostLines);
    write(capped);
    capped.WarnIfCut(m_log);
    file.Commit();
    return ReadTextFile(file.Path());
  }

  ScratchFolder m_folder;
  Log m_log;
};

TEST_F(CappedFiles, FctLinesHaveThePeersAddressesAndNanoseconds) {
  const auto write = [](CappedFile& file) {
    AppendFctLine(file, {28, 300, 10000, 100, 5'000'000'000, 802'022'999, 3'542'000, 599'000});
  };
  EXPECT_EQ(Written(1, write), "0b001c01 0b012c01 10000 100 5000000000 802022 3542 599\n");
  EXPECT_THAT(m_log.Warnings(), IsEmpty());
}

TEST_F(CappedFiles, PfcLinesStopAtTheLimitWithAWarning) {
  const auto write = [](CappedFile& file) {
    for (const bool pause : {true, false, true}) AppendPfcLine(file, {7'000, 40, 1, 3, pause});
  };
  EXPECT_EQ(Written(2, write), "7 40 1 3 1\n7 40 1 3 0\n");
  EXPECT_THAT(m_log.Warnings(), ElementsAre(HasSubstr("log.txt stops after 2 lines")));
}

TEST_F(CappedFiles, UtilizationSplitsBusyTimeAmongWholePeriods) {
  constexpr Picoseconds kUs = kMicrosecond;
  const auto write = [](CappedFile& file) {
    WriteDimensionUtilization(file, {{}, {{kUs, 2 * kUs}, {6 * kUs, 23 * kUs}}}, 45 * kUs);
  };
  EXPECT_EQ(Written(100, write),
            " time (us) ,dim1 util,dim2 util,\n"
            "10.000000,0.000000,50.000000,\n"
            "20.000000,0.000000,100.000000,\n"
            "30.000000,0.000000,30.000000,\n"
            "40.000000,0.000000,0.000000,\n"
            ",,\n");
}

TEST_F(CappedFiles, UtilizationOfAnEndlessRunStopsAtTheLimit) {
  const auto write = [](CappedFile& file) { WriteDimensionUtilization(file, {{}}, kClockRange); };
  EXPECT_THAT(Written(3, write), EndsWith("\n20.000000,0.000000,\n"));
  EXPECT_EQ(m_log.Warnings().size(), 1);
}

TEST(SimaiConsole, ListsTheNodesThatHadTraffic) {
  EXPECT_EQ(FormatSimaiNodeTraffic({{.receivedBytes = 11}, {.sentBytes = 11}, {}}),
            "All data sent from node 0 is 0\nAll data received by node 0 is 11\n"
            "All data sent from node 1 is 11\nAll data received by node 1 is 0\n");
}

}  // namespace
}  // namespace railyard::testing
