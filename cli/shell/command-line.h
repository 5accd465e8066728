#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/fields.h"

namespace railyard {

/// The flags of one command. A flag is known by its exact spellings, with one dash or two, because
/// the peers' scripts hold the likes of -topo and --b. Any spelling names the flag in a query.
class CommandLine {
 public:
  struct Flag {
    std::vector<std::string> spellings;
    /// Such as "FILE"; empty for a flag that takes no value, in brackets if it may be left out.
    std::string valueName;
    std::string help;
    /// Whether it may be given several different values.
    bool isRepeatable = false;

    bool TakesPath() const;
  };

  /// `name` is what a user types before the flags, such as "railyard run".
  explicit CommandLine(std::string name);

  void Add(Flag flag);
  void AddRepeatable(Flag flag);
  /// Lets Parse take words that belong to no flag.
  void AcceptOperands() { m_acceptsOperands = true; }
  bool AcceptsOperands() const { return m_acceptsOperands; }
  /// Reads `words` from `firstFlag` on. Throws InputError for an unknown flag, a missing value, or
  /// different values for a flag that takes one.
  void Parse(const std::vector<std::string>& words, std::size_t firstFlag);
  /// Throws InputError if a flag was given different values.
  void ExpectOneValue(std::string_view spelling) const;

  /// The whole command, as it was typed.
  const std::vector<std::string>& Words() const { return m_words; }
  const std::vector<std::string>& Operands() const { return m_operands; }
  bool Has(std::string_view spelling) const { return !Values(spelling).empty(); }
  /// Each value given to a flag as one word, located at the flag.
  const std::vector<Fields>& Values(std::string_view spelling) const;
  /// The last value given.
  std::optional<Fields> Value(std::string_view spelling) const;
  /// The last value given; empty if there is none.
  std::string Text(std::string_view spelling) const;

  /// As if the flag had not been given.
  void Forget(std::string_view spelling) {
    m_valuesOfFlag.at(Find(spelling).value_or(m_flags.size())).clear();
  }

  /// Replaces each value given to a flag.
  void Rewrite(std::string_view spelling,
               const std::function<std::string(const std::string&)>& rewrite);

  const std::vector<Flag>& Flags() const { return m_flags; }
  /// A line or more for each flag.
  std::string DescribeFlags() const;
  /// Throws an InputError that also points to the help.
  [[noreturn]] void Fail(std::string_view message) const;

 private:
  std::optional<std::size_t> Find(std::string_view spelling) const;
  std::pair<std::string, std::string> SplitFlag(const std::string& word) const;
  [[noreturn]] void RejectFlag(const std::string& spelling) const;

  std::string m_name;
  std::vector<Flag> m_flags;
  std::vector<std::vector<Fields>> m_valuesOfFlag;
  std::vector<std::string> m_words;
  bool m_acceptsOperands = false;
  std::vector<std::string> m_operands;
};

}  // namespace railyard
