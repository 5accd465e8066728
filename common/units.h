#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace railyard {

/// Simulated time. At 2,880 Gbit/s an ACK lasts well under a nanosecond.
using Picoseconds = std::int64_t;

inline constexpr Picoseconds kNanosecond = 1'000;
inline constexpr Picoseconds kMicrosecond = 1'000 * kNanosecond;
inline constexpr Picoseconds kMillisecond = 1'000 * kMicrosecond;
inline constexpr Picoseconds kSecond = 1'000 * kMillisecond;
/// No run goes past this, which is under half the type's range: the sum of two times is safe.
inline constexpr Picoseconds kClockRange = kSecond * 86'400 * 50;

constexpr double ToMicroseconds(Picoseconds time) {
  return static_cast<double>(time) / static_cast<double>(kMicrosecond);
}

// The parsers give nothing for text that is not a finite number with a unit they know. They
// return long double, which holds every 64-bit integer, and leave range checks to the caller.

std::optional<long double> ParseNumber(std::string_view text);
/// Bit/s from "400Gbps", "50Mb/s", "100G", "1.5GB/s" or a bare number.
std::optional<long double> ParseRateBps(std::string_view text);
/// Picoseconds from "0.0005ms" or "3us"; a bare number counts in `bareUnit`.
std::optional<long double> ParseDurationPs(std::string_view text, Picoseconds bareUnit);
/// Bytes from "32MiB" or "400kB"; a bare number counts in `bareUnitBytes`. A prefix alone ("16M")
/// is binary, as in nccl-tests and PARAM.
std::optional<long double> ParseBytes(std::string_view text, std::uint64_t bareUnitBytes);
/// A share of one from "0.001" or "0.1%".
std::optional<long double> ParseRatio(std::string_view text);

/// A word less the brackets around it and the punctuation after it: "(KiB)," gives "KiB".
std::string_view WithoutPunctuation(std::string_view word);
/// Whether a word after a number would change its meaning: a unit that the parsers know, or one
/// that they do not, such as "hours" or "million".
bool IsUnit(std::string_view word);
/// Such as "packets", which a count may name but a size, time or rate cannot be given in.
bool IsCountingUnit(std::string_view word);

/// For people, to four figures: "1.688 ms", "18.79 GB", "400 Gbit/s", "26.31 M".
std::string FormatDuration(Picoseconds time);
std::string FormatBytes(std::uint64_t bytes);
std::string FormatRate(std::uint64_t bitsPerSecond);
std::string FormatCount(std::uint64_t count);

}  // namespace railyard
