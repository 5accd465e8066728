#include "common/words.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace railyard {
namespace {

/// Gives `limit` as soon as it is clear that the distance is no less.
std::size_t EditDistance(std::string_view a, std::string_view b, std::size_t limit) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) >= limit) return limit;
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t substitution = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitution, row[j] + 1, row[j - 1] + 1});
    }
    if (*std::min_element(row.begin(), row.end()) >= limit) return limit;
  }
  return row.back();
}

}  // namespace

std::string ToUpper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return upper;
}

std::string ToLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string WithoutSeparators(std::string_view name) {
  std::string letters = ToLower(name);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
  return letters;
}

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  });
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  for (const char c : text) {
    if (c == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  return pieces;
}

std::string Quoted(std::string_view word) {
  constexpr std::size_t kLongest = 60;
  std::size_t length = std::min(word.size(), kLongest);
  const auto continuesUtf8 = [](char c) { return (c & 0xc0) == 0x80; };
  while (length > 0 && length < word.size() && continuesUtf8(word[length])) --length;
  std::string shown(word.substr(0, length));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return "'" + shown + (word.size() > kLongest ? "...'" : "'");
}

std::string JoinAsList(const std::vector<std::string>& words, std::string_view conjunction) {
  std::string list;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) list += i + 1 == words.size() ? " " + std::string(conjunction) + " " : ", ";
    list += words[i];
  }
  return list;
}

std::string SuggestSpelling(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string upper = ToUpper(word);
  std::size_t fewestSlips = word.size() < 6 ? 2 : 3;
  std::string suggestion;
  for (const std::string& candidate : candidates) {
    const std::size_t slips = EditDistance(upper, ToUpper(candidate), fewestSlips);
    if (slips < fewestSlips) {
      fewestSlips = slips;
      suggestion = " (did you mean " + candidate + "?)";
    }
  }
  return suggestion;
}

}  // namespace railyard
