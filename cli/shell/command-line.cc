#include "cli/shell/command-line.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <fmt/format.h>

#include "common/words.h"

namespace railyard {
namespace {

namespace po = boost::program_options;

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
po::options_description DescribeToBoost(const std::vector<CommandLine::Flag>& flags) {
  po::options_description description;
  for (const CommandLine::Flag& flag : flags) {
    const std::string names = fmt::format("{}", fmt::join(flag.spellings, ","));
    if (flag.valueName.empty()) {
      description.add_options()(names.c_str(), "");
    } else {
      description.add_options()(names.c_str(), po::value<std::string>()->implicit_value(""));
    }
  }
  return description;
}

std::string HelpEntry(const CommandLine::Flag& flag) {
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

bool CommandLine::Flag::TakesPath() const {
  return std::ranges::any_of(std::array{"FILE", "DIR", "PATH"}, [this](const char* word) {
    return valueName.find(word) != std::string::npos;
  });
}

CommandLine::CommandLine(std::string name) : m_name(std::move(name)) {}

void CommandLine::Add(Flag flag) {
  m_flags.push_back(std::move(flag));
  m_valuesOfFlag.emplace_back();
}

void CommandLine::AddRepeatable(Flag flag) {
  flag.isRepeatable = true;
  Add(std::move(flag));
}

void CommandLine::Parse(const std::vector<std::string>& words, std::size_t firstFlag) {
  m_words = words;
  const po::options_description description = DescribeToBoost(m_flags);
  const po::parsed_options parsed =
      po::command_line_parser({words.begin() + static_cast<std::ptrdiff_t>(firstFlag), words.end()})
          .options(description)
          .style(po::command_line_style::allow_long | po::command_line_style::long_allow_next)
          .extra_parser([this](const std::string& word) { return SplitFlag(word); })
          .run();
  for (const po::option& option : parsed.options) {
    const std::optional<std::size_t> index = Find(option.string_key);
    if (!index && m_acceptsOperands) {
      m_operands.push_back(option.value.at(0));
      continue;
    }
    if (!index) Fail(fmt::format("unexpected {}, expected a flag", Quoted(option.value.at(0))));
    const std::string& valueName = m_flags[*index].valueName;
    const bool needsValue = !valueName.empty() && !valueName.starts_with('[');
    if (needsValue && (option.value.empty() || option.value[0].empty())) {
      Fail(fmt::format("{0} has no value, expected {0} {1}", option.string_key, valueName));
    }
    m_valuesOfFlag[*index].emplace_back(option.value, Location{option.string_key});
    if (!m_flags[*index].isRepeatable) ExpectOneValue(option.string_key);
  }
}

void CommandLine::ExpectOneValue(std::string_view spelling) const {
  const std::vector<Fields>& values = Values(spelling);
  for (const Fields& value : values) {
    if (value.Peek() == values[0].Peek()) continue;
    Fail(fmt::format("{} is given as {} and as {}, expected one value", value.Where().source,
                     Quoted(values[0].Peek()), Quoted(value.Peek())));
  }
}

const std::vector<Fields>& CommandLine::Values(std::string_view spelling) const {
  return m_valuesOfFlag.at(Find(spelling).value_or(m_flags.size()));
}

std::optional<Fields> CommandLine::Value(std::string_view spelling) const {
  if (!Has(spelling)) return std::nullopt;
  return Values(spelling).back();
}

std::string CommandLine::Text(std::string_view spelling) const {
  return Has(spelling) ? std::string(Values(spelling).back().Peek()) : "";
}

void CommandLine::Rewrite(std::string_view spelling,
                          const std::function<std::string(const std::string&)>& rewrite) {
  for (Fields& value : m_valuesOfFlag.at(Find(spelling).value_or(m_flags.size()))) {
    value = Fields({rewrite(std::string(value.Peek()))}, value.Where());
  }
}

std::string CommandLine::DescribeFlags() const {
  std::string text;
  for (const Flag& flag : m_flags) text += HelpEntry(flag);
  return text;
}

void CommandLine::Fail(std::string_view message) const {
  throw InputError(fmt::format("{}; see '{} --help'", message, m_name));
}

std::optional<std::size_t> CommandLine::Find(std::string_view spelling) const {
  for (std::size_t i = 0; i < m_flags.size(); ++i) {
    const std::vector<std::string>& spellings = m_flags[i].spellings;
    if (std::find(spellings.begin(), spellings.end(), spelling) != spellings.end()) return i;
  }
  return std::nullopt;
}

/// The flag and the value in "-g", "-g=32" or "-g32"; nothing for a word that is not a flag.
std::pair<std::string, std::string> CommandLine::SplitFlag(const std::string& word) const {
  if (!IsFlagWord(word)) return {};
  if (Find(word)) return {word, ""};
  const bool numberIsJoined = word[1] != '-' && ParseNumber(word.substr(2));
  const std::size_t end = numberIsJoined ? 2 : word.find('=');
  const std::string spelling = word.substr(0, end);
  const std::optional<std::size_t> index = Find(spelling);
  if (!index) RejectFlag(spelling);
  if (m_flags[*index].valueName.empty()) Fail(spelling + " takes no value");
  return {spelling, word.substr(numberIsJoined ? end : end + 1)};
}

void CommandLine::RejectFlag(const std::string& spelling) const {
  std::vector<std::string> candidates;
  for (const Flag& flag : m_flags) {
    for (const std::string& known : flag.spellings) {
      // Every one-letter flag is a slip away from every other, which says nothing.
      const bool sameLetters = EqualsIgnoringCase(WithoutDashes(known), WithoutDashes(spelling));
      if (known.size() > 2 || sameLetters) candidates.push_back(known);
    }
  }
  Fail("unknown flag " + Quoted(spelling) + SuggestSpelling(spelling, candidates));
}

}  // namespace railyard
