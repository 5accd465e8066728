#include "common/conf-file.h"

#include <utility>

#include <fmt/core.h>

#include "common/columns.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr std::size_t kMostConfKeys = 10'000;

std::string Unquoted(std::string word) {
  const bool isQuoted = word.size() > 2 && word.starts_with('"') && word.ends_with('"');
  return isQuoted ? word.substr(1, word.size() - 2) : std::move(word);
}

/// Takes the key from "KEY value", "KEY: value", "KEY = value" and "KEY=value" alike.
ConfStatement StartStatement(Fields& line) {
  std::string word = line.Word("key");
  if (line.Peek().starts_with('=') || line.Peek() == ":") word += line.Word("=");
  const std::size_t mark = word.find_first_of("=:");
  ConfStatement statement{ToUpper(word.substr(0, mark)), {}, line.Where()};
  if (mark != std::string::npos && mark + 1 < word.size()) {
    statement.words.push_back(Unquoted(word.substr(mark + 1)));
  }
  return statement;
}

}  // namespace

std::vector<ConfStatement> ReadConfStatements(TextReader& reader,
                                              const std::function<bool(std::string_view)>& isKey) {
  // A note such as "Try CC_MODE 3" names a key without setting it.
  const auto hasValue = [&](const ConfStatement& statement) {
    const std::vector<std::string>& words = statement.words;
    return !words.empty() &&
           (StartsAsNumber(words.back()) || (words.size() == 1 && isKey(statement.key)));
  };
  // A key in lower case may also be an ordinary word of a note, unless it has an underscore.
  const auto startsStatement = [&](std::string_view word) {
    return isKey(word) || (word.find('_') != std::string_view::npos && isKey(ToUpper(word)));
  };
  std::vector<ConfStatement> statements;
  const auto start = [&](Fields& line) {
    if (statements.size() == kMostConfKeys) {
      line.Fail(fmt::format("the file has over {} keys, expected a conf", kMostConfKeys));
    }
    statements.push_back(StartStatement(line));
  };
  while (auto line = reader.NextLine()) {
    if (statements.empty() || !StartsAsNumber(line->Peek())) start(*line);
    while (!line->AtEnd()) {
      if (line->Left() > 1 && hasValue(statements.back()) && startsStatement(line->Peek())) {
        start(*line);
      } else {
        statements.back().words.push_back(Unquoted(line->Word("value")));
      }
    }
  }
  return statements;
}

}  // namespace railyard
