#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/flags.h"
#include "common/log.h"

// Kinds of values that the flags of several commands take.

namespace railyard {

/// Nothing if the flag is not given. `what` names the number in an error.
std::optional<std::uint32_t> CountOfFlag(const Flags& flags, std::string_view flag,
                                         std::uint32_t least, std::uint32_t most,
                                         std::string_view what = "the number");
/// Every value of a flag that may be repeated.
std::vector<std::string> TextsOfFlag(const Flags& flags, std::string_view flag);

/// The words of a command line that gives the same flags.
std::vector<std::string> WordsOfFlags(const Flags& flags);

/// A number that has been read already, to check it against a range that is only known later.
inline Fields FieldsOf(std::uint64_t number, Location where) {
  return {{std::to_string(number)}, std::move(where)};
}

/// The items of a flag's value, which commas separate, located at the flag.
Fields ItemsOf(const Fields& value);
/// Items such as 3 or, with both ends, 0:7. A rank that is repeated counts once.
std::vector<std::uint32_t> ReadRankList(Fields& items, std::uint32_t ranks);

/// "-a and -b have no effect", and then `reason`, such as "with a topology".
std::string DescribeIdleFlags(const std::vector<std::string>& flags, std::string_view reason);
/// One such warning for all of `flags`, if there are any.
void WarnOfIdleFlags(const std::vector<std::string>& flags, std::string_view reason, Log& log);

}  // namespace railyard
