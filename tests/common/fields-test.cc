#include <fmt/core.h>

#include "common/fields.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

Fields Line(std::string_view text) {
  return Fields::Of(text, {"in.txt", 7});
}

TEST(Fields, WordsAreTakenLeftToRight) {
  Fields line = Line(" \ta  b\t\r");
  EXPECT_EQ(line.Left(), 2U);
  EXPECT_EQ(line.Peek(), "a");
  EXPECT_EQ(line.Word("first"), "a");
  EXPECT_THAT([&] { line.ExpectEnd("the row"); },
              Rejects("in.txt:7: unexpected 'b' after the row"));
  EXPECT_EQ(line.Word("second"), "b");
  EXPECT_TRUE(line.AtEnd());
  EXPECT_EQ(line.Peek(), "");
  EXPECT_NO_THROW(line.ExpectEnd("the row"));
  EXPECT_THAT([&] { line.Word("third"); }, Rejects("in.txt:7: third is missing"));
}

TEST(Fields, ChoicesIgnoreCaseAndSuggestASpelling) {
  const std::vector<std::string> choices{"LIFO", "FIFO", "fair"};
  EXPECT_EQ(Line("fifo").Choice("policy", choices), 1U);
  EXPECT_THAT([&] { Line("faur").Choice("policy", choices); },
              Rejects("policy is 'faur', expected LIFO, FIFO or fair (did you mean fair?)"));
}

TEST(Fields, Flags) {
  for (const char* text : {"1", "1.0", "on", "True", "YES"}) EXPECT_TRUE(Line(text).Flag("f"));
  for (const char* text : {"0", "0.0", "off", "False", "NO"}) EXPECT_FALSE(Line(text).Flag("f"));
  EXPECT_THAT([] { Line("2").Flag("f"); }, Rejects("f is '2', expected 0 or 1"));
}

TEST(Fields, CountsAreWholeNumbersInAnyNotation) {
  EXPECT_EQ(Line("2.0e9").Count("n"), 2'000'000'000U);
  EXPECT_EQ(Line("18446744073709551615").Count("n"), UINT64_MAX);
  for (const char* text : {"-1", "1.5", "18446744073709551616", "8x", "nan"}) {
    EXPECT_THAT([&] { Line(text).Count("n"); }, Rejects("expected a whole number, at least 0"));
  }
}

TEST(Fields, BoundsAreInclusive) {
  EXPECT_EQ(Line("2").Count("n", 2, 4), 2U);
  EXPECT_EQ(Line("4").Count("n", 2, 4), 4U);
  EXPECT_THAT([] { Line("1").Count("n", 2, 4); }, Rejects("a whole number from 2 to 4"));
  EXPECT_THAT([] { Line("5").Count("n", 2, 4); }, Rejects("a whole number from 2 to 4"));
  EXPECT_EQ(Line("4294967295").Count32("n"), UINT32_MAX);
  EXPECT_THAT([] { Line("4294967296").Count32("n"); }, Rejects("from 0 to 4294967295"));
  EXPECT_EQ(Line("0.1").Number("x", 0.1, 0.1), 0.1);
  EXPECT_EQ(Line("1").Probability("p"), 1);
  EXPECT_THAT([] { Line("1.01").Probability("p"); }, Rejects("expected a number from 0 to 1"));
  EXPECT_THAT([] { Line("1e999").Probability("p"); }, Rejects("expected a number from 0 to 1"));
}

TEST(Fields, AUnitMayStandApart) {
  Fields line = Line("400 Gbps 0.5 us 32 MiB 7");
  EXPECT_EQ(line.RateBps("rate"), 400'000'000'000U);
  EXPECT_EQ(line.Duration("delay", kSecond), 500 * kNanosecond);
  EXPECT_EQ(line.Bytes("size"), 32U << 20);
  EXPECT_EQ(line.Count("n"), 7U);
}

TEST(Fields, TheNextFieldIsNotTakenForAUnit) {
  Fields line = Line("100 5us 4096 NONE 1 e3");
  EXPECT_EQ(line.RateBps("rate"), 100U);
  EXPECT_EQ(line.Duration("delay", 1), 5 * kMicrosecond);
  EXPECT_EQ(line.Bytes("size"), 4096U);
  EXPECT_EQ(line.Word("name"), "NONE");
  EXPECT_EQ(line.Bytes("size"), 1U);
  EXPECT_EQ(line.Word("name"), "e3");
}

TEST(Fields, DecimalFractionsOfAUnitAreExact) {
  for (std::uint64_t n = 1; n < 3000; ++n) {
    const std::string number = fmt::format("{}.{:03}", n / 1000, n % 1000);
    ASSERT_EQ(Line(number + "kB").Bytes("size"), n);
    ASSERT_EQ(Line(number + "GB").Bytes("size"), n * 1'000'000);
    ASSERT_EQ(Line(number + "Gbps").RateBps("rate"), n * 1'000'000);
    ASSERT_EQ(Line(number + "ms").Duration("delay", 1), static_cast<Picoseconds>(n) * kMicrosecond);
  }
}

TEST(Fields, AFractionOfAByteIsDropped) {
  EXPECT_EQ(Line("50331648.9").Bytes("size"), 50'331'648U);
}

TEST(Fields, AUnitAfterANumberIsReadOrRefused) {
  EXPECT_EQ(Line("3 mebibytes").ByteCount("size", 1, 1U << 30U), 3U << 20U);
  EXPECT_EQ(Line("1 Gibit/s").RateBps("rate"), 1U << 30U);
  EXPECT_DOUBLE_EQ(Line("2.5 percent").Probability("loss"), 0.025);
  EXPECT_THAT([] { Line("0.5B").ByteCount("size", 0, 9); }, Rejects("expected a whole number"));
  EXPECT_EQ(Line("7 us").Number("HW_LAUNCH_US", 0, 99), 7);
  EXPECT_EQ(Line("7 GB/s").Number("HW_LL_CHANNEL_GBS", 0, 99), 7);
  EXPECT_THAT([] { Line("7 Gb/s").Number("HW_LL_CHANNEL_GBS", 0, 99); }, Rejects("without a unit"));
  EXPECT_THAT([] { Line("4 k").Count("depth"); }, Rejects("depth is '4 k', expected a number"));
  EXPECT_THAT([] { Line("4 ms").Bytes("size"); }, Rejects("size is '4 ms', expected a unit that"));
}

TEST(Fields, QuantitiesOutOfRangeAreRefused) {
  EXPECT_EQ(Line("0Gbps").RateBps("rate", 0), 0U);
  EXPECT_THAT([] { Line("0Gbps").RateBps("rate"); }, Rejects("rate is '0Gbps', expected a rate"));
  EXPECT_THAT([] { Line("1e30").RateBps("rate"); }, Rejects("expected a rate"));
  EXPECT_THAT([] { Line("-1").Bytes("size"); }, Rejects("expected a size"));
  EXPECT_THAT([] { Line("1e20").Bytes("size"); }, Rejects("expected a size"));
  EXPECT_THAT([] { Line("-1us").Duration("delay", 1); }, Rejects("expected a time"));
  EXPECT_THAT([] { Line("1e9s").Duration("delay", 1); }, Rejects("expected a time"));
  EXPECT_THAT([] { Line("2s").Duration("delay", 1, kSecond); }, Rejects("a time from 0 to 1 s"));
}

TEST(Fields, ADeadlineBeyondTheClockMeansNever) {
  EXPECT_EQ(Line("4.00").Deadline("stop", kSecond), 4 * kSecond);
  EXPECT_EQ(Line("40000000000000.00").Deadline("stop", kSecond), kClockRange);
  Fields never = Line("Never");
  EXPECT_EQ(never.Deadline("stop", kSecond), kClockRange);
  EXPECT_TRUE(never.AtEnd());
  EXPECT_THAT([] { Line("-1").Deadline("stop", kSecond); }, Rejects("expected a time, or never"));
}

}  // namespace
}  // namespace railyard::testing
