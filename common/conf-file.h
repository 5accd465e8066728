#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/text-reader.h"

namespace railyard {

/// One key of a conf file, in upper case, with the words that follow it.
struct ConfStatement {
  std::string key;
  std::vector<std::string> words;
  Location where;
};

/// The peers read a stream of words, so a value may go on in the next line, and a word that `isKey`
/// may follow the previous value on the same line.
std::vector<ConfStatement> ReadConfStatements(TextReader& reader,
                                              const std::function<bool(std::string_view)>& isKey);

}  // namespace railyard
