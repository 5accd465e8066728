#include <cmath>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "common/units.h"

namespace railyard {
namespace {

using Spellings = std::vector<std::pair<std::string, double>>;

template <typename Parse>
void ExpectParses(Parse parse, const Spellings& spellings) {
  for (const auto& [text, value] : spellings) {
    EXPECT_DOUBLE_EQ(static_cast<double>(parse(text).value_or(NAN)), value) << text;
  }
}

TEST(Units, NumbersInEveryNotation) {
  ExpectParses(ParseNumber, {{"0", 0},
                             {"+7", 7},
                             {"-7", -7},
                             {"007", 7},
                             {"2.", 2},
                             {".5", 0.5},
                             {"2.0e9", 2e9},
                             {"1E-3", 1e-3},
                             {"1e+06", 1e6}});
}

TEST(Units, EverySixtyFourBitIntegerIsExact) {
  EXPECT_EQ(static_cast<std::uint64_t>(*ParseNumber("18446744073709551615")), UINT64_MAX);
  EXPECT_EQ(static_cast<std::uint64_t>(*ParseNumber("9007199254740993")), 9007199254740993U);
}

TEST(Units, WhatIsNotAFiniteNumberGivesNothing) {
  for (const char* text : {"", "+", "-", ".", "x", "nan", "inf", "-inf", "1e99999", "0x10", "1,5",
                           "1.2.3", "1 ", " 1", "1e", "+-1", "++1"}) {
    EXPECT_EQ(ParseNumber(text), std::nullopt) << text;
  }
}

TEST(Units, RatesInBits) {
  ExpectParses(ParseRateBps, {{"400Gbps", 4e11},
                              {"400gbps", 4e11},
                              {"400GBPS", 4e11},
                              {"400Gb/s", 4e11},
                              {"400Gbit/s", 4e11},
                              {"400Gbits/s", 4e11},
                              {"400Gbit", 4e11},
                              {"400G", 4e11},
                              {"400000000000", 4e11},
                              {"4e11bps", 4e11},
                              {"1.6Tbps", 1.6e12},
                              {"2.0Mb/s", 2e6},
                              {"50mbps", 5e7},
                              {"56kbps", 56e3},
                              {"56Kb/s", 56e3},
                              {"1Kib/s", 1024}});
}

TEST(Units, RatesInBytes) {
  ExpectParses(ParseRateBps, {{"1.5GB/s", 12e9},
                              {"2MBps", 16e6},
                              {"3Bps", 24},
                              {"1kbyte/s", 8e3},
                              {"1GiB/s", 8.0 * (1 << 30)}});
}

TEST(Units, Durations) {
  const auto parse = [](std::string_view text) { return ParseDurationPs(text, kMicrosecond); };
  ExpectParses(parse, {{"3", 3e6},
                       {"3ps", 3},
                       {"3psec", 3},
                       {"3ns", 3e3},
                       {"3nsec", 3e3},
                       {"3us", 3e6},
                       {"3usec", 3e6},
                       {"3US", 3e6},
                       {"3\u00b5s", 3e6},
                       {"3\u03bcs", 3e6},
                       {"0.0005ms", 5e5},
                       {"2.5e-05ms", 25e3},
                       {"3msec", 3e9},
                       {"3s", 3e12},
                       {"3sec", 3e12},
                       {"2min", 120e12}});
}

TEST(Units, Sizes) {
  const auto parse = [](std::string_view text) { return ParseBytes(text, 1000); };
  ExpectParses(parse, {{"4", 4000},
                       {"4B", 4},
                       {"4bytes", 4},
                       {"400kB", 4e5},
                       {"400KB", 4e5},
                       {"4KiB", 4096},
                       {"4K", 4096},
                       {"4Ki", 4096},
                       {"16M", 1 << 24},
                       {"16MB", 16e6},
                       {"32MiB", 1 << 25},
                       {"0.5G", 1 << 29},
                       {"8GB", 8e9},
                       {"1TiB", 0x1p40}});
}

TEST(Units, AUnitOfAnotherQuantityGivesNothing) {
  for (const char* text : {"5ms", "5GB", "5Gbpss", "Gbps", "5Xbps"}) {
    EXPECT_EQ(ParseRateBps(text), std::nullopt) << text;
  }
  for (const char* text : {"5Gbps", "5m", "5kB", "us"}) {
    EXPECT_EQ(ParseDurationPs(text, 1), std::nullopt) << text;
  }
  for (const char* text : {"5Gbps", "5ms", "5Mbit", "MiB"}) {
    EXPECT_EQ(ParseBytes(text, 1), std::nullopt) << text;
  }
}

TEST(Units, FormatsToFourFigures) {
  EXPECT_EQ(FormatDuration(0), "0 ns");
  EXPECT_EQ(FormatDuration(250), "0.25 ns");
  EXPECT_EQ(FormatDuration(1'688'030 * kNanosecond), "1.688 ms");
  EXPECT_EQ(FormatBytes(999), "999 B");
  EXPECT_EQ(FormatBytes(18'790'481'920), "18.79 GB");
  EXPECT_EQ(FormatRate(400'000'000'000), "400 Gbit/s");
  EXPECT_EQ(FormatCount(12), "12");
  EXPECT_EQ(FormatCount(26'310'000), "26.31 M");
  EXPECT_EQ(ToMicroseconds(1500 * kNanosecond), 1.5);
}

TEST(Units, RoundingUpMovesToTheNextUnit) {
  EXPECT_EQ(FormatBytes(999'940), "999.9 kB");
  EXPECT_EQ(FormatBytes(999'990), "1 MB");
}

TEST(Units, TheLargestUnitNeverTakesAnExponent) {
  EXPECT_EQ(FormatRate(2'880'000'000'000), "2880 Gbit/s");
  EXPECT_EQ(FormatDuration(kClockRange), "4320000 s");
  EXPECT_EQ(FormatBytes(UINT64_MAX), "18447 PB");
}

TEST(Units, MayBeSpeltOut) {
  for (const char* rate : {"8Gb", "8Gbits/sec", "8gigabit/s", "8GBPS", "1GB/sec", "1gigabytes/s"}) {
    EXPECT_EQ(ParseRateBps(rate), 8e9L) << rate;
  }
  EXPECT_EQ(ParseRateBps("8GB"), std::nullopt);  // bits or bytes?
  EXPECT_EQ(ParseDurationPs("2Microseconds", 1), 2 * kMicrosecond);
  EXPECT_EQ(ParseDurationPs("2secs", 1), 2 * kSecond);
  EXPECT_EQ(ParseBytes("2megabytes", 1), 2e6L);
}

}  // namespace
}  // namespace railyard
