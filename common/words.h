#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace railyard {

std::string ToUpper(std::string_view text);
std::string ToLower(std::string_view text);
/// In lower case and without _ or -, so that "All_Reduce" and "all-reduce" are one name.
std::string WithoutSeparators(std::string_view name);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);

/// The pieces of `text` between separators, empty ones included.
std::vector<std::string> Split(std::string_view text, char separator);

/// A user's word for a message: in quotes, cut short if long, control characters replaced.
std::string Quoted(std::string_view word);

/// "a, b or c", with `conjunction` in place of "or".
std::string JoinAsList(const std::vector<std::string>& words, std::string_view conjunction);

/// " (did you mean X?)" for the candidate within a slip or two of `word`; empty if there is none.
std::string SuggestSpelling(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace railyard
