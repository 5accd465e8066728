#include "common/units.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

struct Quantity {
  long double number;
  std::string_view unit;
};

std::optional<Quantity> SplitQuantity(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  long double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  std::string_view unit = text.substr(static_cast<std::size_t>(end - text.data()));
  // A value of YAML or of a flag is one word, with any space in it.
  if (unit.size() > 1 && unit.starts_with(' ')) unit.remove_prefix(1);
  return Quantity{number, unit};
}

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), word) != choices.end();
}

/// Removes k, M, G or T, or their binary forms, from the front of `unit` and gives its factor.
long double TakeMultiplier(std::string_view& unit, long double baseOfBarePrefix) {
  const std::string lower = ToLower(unit);
  const std::size_t power = lower.empty() ? 0 : std::string_view("kmgt").find(lower[0]) + 1;
  if (power == 0) return 1;
  constexpr std::array kSpeltOut = {"kilo", "mega", "giga", "tera"};
  constexpr std::array kBinarySpeltOut = {"kibi", "mebi", "gibi", "tebi"};
  const bool isDecimalWord = lower.starts_with(kSpeltOut.at(power - 1));
  // "Gibit" is Gi and bit.
  const bool isBinaryWord =
      lower.starts_with(kBinarySpeltOut.at(power - 1)) && lower.substr(4).starts_with('b');
  const bool binary = isBinaryWord || (!isDecimalWord && lower.substr(1).starts_with('i'));
  const std::size_t symbolLength = binary ? 2 : 1;
  unit.remove_prefix(isDecimalWord || isBinaryWord ? 4 : symbolLength);
  const long double decimalBase = unit.empty() ? baseOfBarePrefix : 1000;
  return std::pow(binary ? 1024 : decimalBase, static_cast<int>(power));
}

std::string_view WithoutPerSecond(std::string_view unit) {
  for (const std::string_view ending : {"ps", "/s", "/sec", "/second"}) {
    if (unit.ends_with(ending)) return unit.substr(0, unit.size() - ending.size());
  }
  return unit;
}

std::string FormatScaled(double value, std::initializer_list<std::string_view> units) {
  const std::string_view* unit = units.begin();
  for (; std::abs(value) >= 999.95 && unit + 1 != units.end(); ++unit) value /= 1000;
  const std::string number =
      value < 9999 ? fmt::format("{:.4g}", value) : fmt::format("{:.0f}", value);
  return unit->empty() ? number : fmt::format("{} {}", number, *unit);
}

}  // namespace

std::optional<long double> ParseNumber(std::string_view text) {
  const auto quantity = SplitQuantity(text);
  if (!quantity || !quantity->unit.empty()) return std::nullopt;
  return quantity->number;
}

std::optional<long double> ParseRateBps(std::string_view text) {
  auto quantity = SplitQuantity(text);
  if (!quantity) return std::nullopt;
  const long double value = quantity->number * TakeMultiplier(quantity->unit, 1000);
  const std::string lower = ToLower(quantity->unit);
  const std::string_view amount = WithoutPerSecond(lower);
  // As in ns-3, a capital B means bytes, but not in a unit that is all capitals.
  const bool isCapitalB = amount == "b" && quantity->unit.starts_with('B');
  if (isCapitalB && lower.size() == 1) return std::nullopt;
  if ((isCapitalB && quantity->unit.ends_with(lower.back())) ||
      IsOneOf(amount, {"byte", "bytes"})) {
    return value * 8;
  }
  if (lower.empty() || IsOneOf(amount, {"b", "bit", "bits"})) return value;
  return std::nullopt;
}

std::optional<long double> ParseDurationPs(std::string_view text, Picoseconds bareUnit) {
  const auto quantity = SplitQuantity(text);
  if (!quantity) return std::nullopt;
  std::string unit = ToLower(quantity->unit);
  if (unit.ends_with("secs") || unit.ends_with("seconds") || unit == "minutes") unit.pop_back();
  const auto in = [&](Picoseconds size) { return quantity->number * size; };
  if (unit.empty()) return in(bareUnit);
  if (IsOneOf(unit, {"ps", "psec", "picosec", "picosecond"})) return in(1);
  if (IsOneOf(unit, {"ns", "nsec", "nanosec", "nanosecond"})) return in(kNanosecond);
  if (IsOneOf(unit, {"us", "usec", "microsec", "microsecond", "\u00b5s", "\u03bcs"}))
    return in(kMicrosecond);
  if (IsOneOf(unit, {"ms", "msec", "millisec", "millisecond"})) return in(kMillisecond);
  if (IsOneOf(unit, {"s", "sec", "second"})) return in(kSecond);
  if (IsOneOf(unit, {"min", "minute"})) return in(60 * kSecond);
  return std::nullopt;
}

std::optional<long double> ParseBytes(std::string_view text, std::uint64_t bareUnitBytes) {
  auto quantity = SplitQuantity(text);
  if (!quantity) return std::nullopt;
  if (quantity->unit.empty()) return quantity->number * bareUnitBytes;
  const long double value = quantity->number * TakeMultiplier(quantity->unit, 1024);
  if (IsOneOf(ToLower(quantity->unit), {"", "b", "byte", "bytes"})) return value;
  return std::nullopt;
}

std::optional<long double> ParseRatio(std::string_view text) {
  const auto quantity = SplitQuantity(text);
  if (!quantity) return std::nullopt;
  if (quantity->unit.empty()) return quantity->number;
  if (IsOneOf(ToLower(quantity->unit), {"%", "percent", "pct"})) return quantity->number / 100;
  return std::nullopt;
}

std::string_view WithoutPunctuation(std::string_view word) {
  word = word.substr(0, word.find_last_not_of(",;.") + 1);
  const std::size_t bracket = word.empty() ? 3 : std::string_view("([{").find(word.front());
  const bool isEnclosed = bracket < 3 && word.ends_with(std::string_view(")]}")[bracket]);
  return isEnclosed ? word.substr(1, word.size() - 2) : word;
}

bool IsUnit(std::string_view word) {
  if (word.find_first_of("0123456789") != std::string_view::npos) return false;
  word = WithoutPunctuation(word);
  if (word.empty() || word.starts_with('.')) return false;
  const std::string one = "1" + std::string(word);
  if (ParseRatio(one) || ParseBytes(one, 1) || ParseDurationPs(one, 1) || ParseRateBps(one)) {
    return true;
  }
  std::string lower = ToLower(word);
  if (lower.find('/') != std::string::npos) {  // a rate, or a share of another unit: "MB/port"
    return IsUnit(lower.substr(0, lower.find('/')));
  }
  if (lower.ends_with("bs") && lower.size() > 2) return IsUnit(lower.substr(0, lower.size() - 1));
  if (lower.size() > 3 && lower.ends_with('s')) lower.pop_back();
  return IsOneOf(lower,
                 {"h",     "hr",   "hrs",    "percentage", "hour",    "day",     "min", "milli",
                  "micro", "nano", "fs",     "thousand",   "million", "billion", "pb",  "pib",
                  "ppm",   "ppb",  "\u2030", "permille",   "pps",     "kpp",     "mpp", "hz",
                  "khz",   "mhz",  "ghz",    "gbe",        "octet"});
}

bool IsCountingUnit(std::string_view word) {
  std::string lower = ToLower(WithoutPunctuation(word));
  if (lower.ends_with('s')) lower.pop_back();
  return IsOneOf(lower, {"packet", "pkt", "frame", "cell", "mtu", "bdp", "rtt", "cycle"});
}

std::string FormatDuration(Picoseconds time) {
  return FormatScaled(static_cast<double>(time) / kNanosecond, {"ns", "us", "ms", "s"});
}

std::string FormatBytes(std::uint64_t bytes) {
  return FormatScaled(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB", "PB"});
}

std::string FormatRate(std::uint64_t bitsPerSecond) {
  return FormatScaled(static_cast<double>(bitsPerSecond), {"bit/s", "kbit/s", "Mbit/s", "Gbit/s"});
}

std::string FormatCount(std::uint64_t count) {
  return FormatScaled(static_cast<double>(count), {"", "k", "M", "G", "T"});
}

}  // namespace railyard
