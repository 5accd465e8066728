#include "cli/flags/command-line.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <fmt/format.h>

#include "common/words.h"

namespace railyard {
namespace {

namespace po = boost::program_options;

constexpr std::string_view kTurnsOff = "=false";

/// A negative number is a value, so that the flag it belongs to can say what is wrong with it.
bool IsFlagWord(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

std::string_view WithoutDashes(std::string_view spelling) {
  return spelling.substr(std::min(spelling.find_first_not_of('-'), spelling.size()));
}

/// Each spelling is a long option to Boost, dashes and all. Values are optional to it, so that a
/// missing one is reported in our words.
po::options_description DescribeToBoost(const std::vector<Flag>& flags) {
  po::options_description description;
  for (const Flag& flag : flags) {
    const std::string names = fmt::format("{}", fmt::join(flag.spellings, ","));
    if (flag.valueName.empty()) {
      description.add_options()(names.c_str(), "");
    } else {
      description.add_options()(names.c_str(), po::value<std::string>()->implicit_value(""));
    }
  }
  return description;
}

std::string HelpEntry(const Flag& flag) {
  constexpr std::size_t kIndent = 34;
  constexpr std::size_t kWidth = 100;
  std::string text;
  std::string line = fmt::format("  {} {}", fmt::join(flag.spellings, ", "), flag.valueName);
  bool first = true;
  for (const std::string& word : Split(flag.help, ' ')) {
    const bool fits = first ? line.size() < kIndent : line.size() + word.size() < kWidth;
    if (!fits) text += std::exchange(line, "") + '\n';
    line = fmt::format("{:<{}} {}", line, kIndent, word);
    first = false;
  }
  return text + line + '\n';
}

}  // namespace

void CommandLine::Parse(const std::vector<std::string>& words, std::size_t firstFlag) {
  m_words = words;
  const po::options_description description = DescribeToBoost(Declared());
  const po::parsed_options parsed =
      po::command_line_parser({words.begin() + static_cast<std::ptrdiff_t>(firstFlag), words.end()})
          .options(description)
          .style(po::command_line_style::allow_long | po::command_line_style::long_allow_next)
          .extra_parser([this](const std::string& word) { return SplitFlag(word); })
          .run();
  for (const po::option& option : parsed.options) {
    const Flag* flag = Find(option.string_key);
    if (flag == nullptr && m_acceptsOperands) {
      m_operands.push_back(option.value.at(0));
      continue;
    }
    if (flag == nullptr)
      Fail(fmt::format("unexpected {}, expected a flag", Quoted(option.value.at(0))));
    const std::string& valueName = flag->valueName;
    const bool needsValue = !valueName.empty() && !valueName.starts_with('[');
    if (needsValue && (option.value.empty() || option.value[0].empty())) {
      Fail(fmt::format("{0} has no value, expected {0} {1}", option.string_key, valueName));
    }
    Give(option.string_key, {option.value, {option.string_key}});
  }
  for (std::size_t i = firstFlag; i < words.size(); ++i) {
    const auto [spelling, value] = SplitFlag(words[i]);
    NoteSpelling(spelling);
    if (!spelling.empty() && value.empty() && words[i].ends_with(kTurnsOff)) TurnOff(spelling);
  }
}

void CommandLine::FillFrom(const ScenarioFile& file) {
  if (m_operands.size() > 1) {
    Fail(fmt::format("found {} and {}, expected one scenario and flags", Quoted(m_operands[0]),
                     Quoted(m_operands[1])));
  }
  m_earlier = file.Fill(*this);
}

std::string CommandLine::DescribeFlags() const {
  std::string text;
  for (const Flag& flag : Declared()) text += HelpEntry(flag);
  return text;
}

/// The flag and the value in "-g", "-g=32" or "-g32"; nothing for a word that is not a flag.
std::pair<std::string, std::string> CommandLine::SplitFlag(const std::string& word) const {
  if (!IsFlagWord(word)) return {};
  if (Find(word)) return {word, ""};
  const bool numberIsJoined = word[1] != '-' && ParseNumber(word.substr(2));
  const std::size_t end = numberIsJoined ? 2 : word.find('=');
  const std::string spelling = word.substr(0, end);
  const Flag* flag = Find(spelling);
  if (flag == nullptr) RejectFlag(spelling);
  if (flag->valueName.empty()) {
    if (word.substr(end) == kTurnsOff) return {spelling, ""};
    Fail(fmt::format("{} takes no value but {}", spelling, kTurnsOff));
  }
  return {spelling, word.substr(numberIsJoined ? end : end + 1)};
}

void CommandLine::RejectFlag(const std::string& spelling) const {
  std::vector<std::string> candidates;
  for (const Flag& flag : Declared()) {
    for (const std::string& known : flag.spellings) {
      // Every one-letter flag is a slip away from every other, which says nothing.
      const bool sameLetters = EqualsIgnoringCase(WithoutDashes(known), WithoutDashes(spelling));
      if (known.size() > 2 || sameLetters) candidates.push_back(known);
    }
  }
  Fail("unknown flag " + Quoted(spelling) + SuggestSpelling(spelling, candidates));
}

}  // namespace railyard
