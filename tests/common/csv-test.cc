#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "common/csv-rows.h"
#include "tests/support/files.h"

namespace railyard {
namespace {

using ::testing::ElementsAre;
using testing::Rejects;

std::vector<std::string> CsvTextsOf(const std::string& text, const std::string& column) {
  std::vector<std::string> texts;
  VisitCsvRows(text, "t.csv", [&](const CsvRow& row) { texts.push_back(row.Text(column)); },
               {column});
  return texts;
}

std::vector<double> CsvTimesOf(const std::string& text) {
  std::vector<double> times;
  VisitCsvRows(
      text, "t.csv",
      [&](const CsvRow& row) { times.push_back(row["time_us"].Number("time_us", 0, 1e9)); },
      {"name", "time_us"});
  return times;
}

TEST(Csv, ReadsATableAsSpreadsheetsSaveIt) {
  for (const char* text : {
           "name,time_us\na,2.5\nb,1234.75\n",
           "name;time_us\na;2.5\nb;1234.75",
           "name;time_us\na;2,5\nb;1.234,75\n",
           "name\ttime_us\na\t2.5\nb\t1,234.75\n",
           "name|time_us\na|2.5\nb|1 234.75\n",
           "sep=;\nname;time_us\na,b,c;2,5\nb,c,d;1234,75\n",
           "\"name\",\"time_us\"\n\"a\",\"2,5\"\n\"b\",\"1234,75\"\n",
           "Measured in May\n\nTime US , Name,,\n 2.5 ,a,,\n,,,\n1.23475E3,b\n",
           "name,time_us\na,2.5\nname,time_us\nb,1234.75\n",
       }) {
    EXPECT_THAT(CsvTimesOf(text), ElementsAre(2.5, 1234.75)) << text;
  }
}

TEST(Csv, QuotesHoldSeparatorsQuotesAndLineBreaks) {
  EXPECT_THAT(CsvTextsOf("n,name\n1,\"a, \"\"b\"\"\nc\"\n2,5\" disk\n", "name"),
              ElementsAre("a, \"b\"\nc", "5\" disk"));
  EXPECT_THAT([] { CsvTimesOf("name,time_us\n\"a\nb\",1\nc,slow\n"); }, Rejects("t.csv:4: "));
}

TEST(Csv, RefusesWhatItWouldHaveToGuess) {
  const auto expectRefusal = [](const std::string& text, const std::string& cause) {
    EXPECT_THAT([&] { CsvTimesOf(text); }, Rejects(cause));
  };
  expectRefusal("name;time_us\na;1,234\n", "t.csv:2: the comma in '1,234' may mark decimals");
  expectRefusal("name,time_us\na,2,5\n", "t.csv:2: the row has 3 cells");
  expectRefusal("name,time_us\na,1\n\"b,2\n", "t.csv:3: a quote is never closed");
  expectRefusal("name,time_us,Time_us\n", "t.csv:1: two columns are named time_us");
  expectRefusal("title\nname,time\n", "t.csv:2: expected a column named time_us, found 'name and");
  expectRefusal("", "t.csv:1: expected a column named name");
}

TEST(Csv, WritesTextSoThatNoSpreadsheetRunsIt) {
  EXPECT_EQ(CsvField("mlp-1 a=b"), "mlp-1 a=b");
  EXPECT_EQ(CsvField("=SUM(A1)"), "'=SUM(A1)");
  EXPECT_EQ(CsvField("+7"), "'+7");
  EXPECT_EQ(CsvField("-7"), "'-7");
  EXPECT_EQ(CsvField("@a"), "'@a");
  EXPECT_EQ(CsvField(" =a"), "\"' =a\"");
  EXPECT_EQ(CsvField("a;=b"), "\"a;=b\"");
  EXPECT_EQ(CsvField("=\"a\",b"), "\"'=\"\"a\"\",b\"");
}

TEST(Csv, ReadsBackWhatItWrites) {
  for (const std::string text : {"plain", "=1", "'=1", "'a", " a ", "a,b", "a;b;c", "a|b|c", "\"",
                                 "a|b\nc|d\ne|f", "\t1", "-"}) {
    EXPECT_THAT(CsvTextsOf("n,name\n1," + CsvField(text) + '\n', "name"), ElementsAre(text));
  }
}

}  // namespace
}  // namespace railyard
