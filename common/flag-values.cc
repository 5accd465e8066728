#include "common/flag-values.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {

std::optional<std::uint32_t> CountOfFlag(const Flags& flags, std::string_view flag,
                                         std::uint32_t least, std::uint32_t most,
                                         std::string_view what) {
  std::optional<Fields> value = flags.Value(flag);
  return value ? std::optional(value->Count32(what, least, most)) : std::nullopt;
}

std::vector<std::string> TextsOfFlag(const Flags& flags, std::string_view flag) {
  std::vector<std::string> texts;
  for (const Fields& value : flags.Values(flag)) texts.emplace_back(value.Peek());
  return texts;
}

std::vector<std::string> WordsOfFlags(const Flags& flags) {
  std::vector<std::string> words;
  for (const Flag& flag : flags.Declared()) {
    const std::string& name = flag.spellings[0];
    if (flags.IsTurnedOff(name)) words.push_back(name + "=false");
    for (const Fields& value : flags.Values(name)) {
      words.push_back(value.AtEnd() ? name : fmt::format("{}={}", name, value.Peek()));
    }
  }
  return words;
}

std::vector<std::uint32_t> ReadRankList(Fields& items, std::uint32_t ranks) {
  std::vector<std::uint32_t> list;
  std::set<std::uint32_t> seen;
  do {
    Fields ends(Split(items.Word("a rank"), ':'), items.Where());
    const std::uint32_t first = ends.Count32("the rank", 0, ranks - 1);
    const std::uint32_t last =
        ends.AtEnd() ? first : ends.Count32("the last rank", first, ranks - 1);
    ends.ExpectEnd("the range");
    for (std::uint32_t rank = first; rank <= last; ++rank) {
      if (seen.insert(rank).second) list.push_back(rank);
    }
  } while (!items.AtEnd());
  return list;
}

Fields ItemsOf(const Fields& value) {
  std::string text(value.Peek());
  std::replace(text.begin(), text.end(), ',', ' ');
  return Fields::Of(text, value.Where());
}

std::string DescribeIdleFlags(const std::vector<std::string>& flags, std::string_view reason) {
  return fmt::format("{} {} no effect {}", JoinAsList(flags, "and"),
                     flags.size() == 1 ? "has" : "have", reason);
}

void WarnOfIdleFlags(const std::vector<std::string>& flags, std::string_view reason, Log& log) {
  if (!flags.empty()) log.Warn(DescribeIdleFlags(flags, reason));
}

}  // namespace railyard
