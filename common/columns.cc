#include "common/columns.h"

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "common/words.h"

namespace railyard {

bool StartsAsNumber(std::string_view word) {
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  if (word.starts_with('.')) word.remove_prefix(1);
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) != 0;
}

bool LineStartsAsNumber(const Fields& line) {
  return StartsAsNumber(line.Peek());
}

std::string TextOfLine(const Fields& line) {
  return fmt::format("{}", fmt::join(line.Words(), " "));
}

Fields SplitAlsoAt(const Fields& line, std::string_view separators) {
  std::string text = TextOfLine(line);
  for (const char separator : separators) std::replace(text.begin(), text.end(), separator, ' ');
  return Fields::Of(text, line.Where());
}

Fields WithUnitsJoined(Fields line) {
  if (std::none_of(line.Words().begin(), line.Words().end(), IsUnit)) return line;
  std::vector<std::string> words;
  for (const std::string& word : line.Words()) {
    if (!words.empty() && IsUnit(word) && ParseNumber(words.back())) {
      words.back() += WithoutPunctuation(word);
    } else {
      words.push_back(word);
    }
  }
  return {std::move(words), line.Where()};
}

bool DropNoteAfter(std::size_t columns, Fields& line) {
  if (line.Words().size() <= columns) return false;
  const std::string& first = line.Words()[columns];
  if (StartsAsNumber(first) || IsUnit(first)) return false;
  std::vector<std::string> words = line.Words();
  words.resize(columns);
  line = Fields(std::move(words), line.Where());
  return true;
}

std::optional<Fields> NextDataLine(TextReader& reader, std::string_view what,
                                   bool (*isData)(const Fields&)) {
  std::optional<Fields> line = reader.NextLine();
  if (!line || isData(*line)) return line;
  while (const std::optional<Fields> later = reader.NextLine()) {
    if (!isData(*later)) continue;
    line->Fail(fmt::format("found {}, expected {}; a note here needs a # before it",
                           Quoted(TextOfLine(*line)), what));
  }
  return std::nullopt;
}

}  // namespace railyard
