#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "astra/simulation/scenario-file.h"
#include "common/flags.h"

namespace railyard {

/// Flags from the words of a command.
class CommandLine : public Flags {
 public:
  using Flags::Flags;

  /// Lets Parse take words that belong to no flag.
  void AcceptOperands() { m_acceptsOperands = true; }
  bool AcceptsOperands() const { return m_acceptsOperands; }

  /// Reads `words` from `firstFlag` on. Throws InputError for an unknown flag, a missing value, or
  /// different values for a flag that takes one.
  void Parse(const std::vector<std::string>& words, std::size_t firstFlag);

  /// Fills in the flags that were not typed from the scenario file that is the one operand.
  void FillFrom(const ScenarioFile& file);
  /// Unset unless that was called.
  const std::optional<EarlierRun>& Earlier() const { return m_earlier; }

  /// The whole command, as it was typed.
  const std::vector<std::string>& Words() const { return m_words; }
  const std::vector<std::string>& Operands() const { return m_operands; }

  /// A line or more for each flag.
  std::string DescribeFlags() const;

 private:
  std::pair<std::string, std::string> SplitFlag(const std::string& word) const;
  [[noreturn]] void RejectFlag(const std::string& spelling) const;

  std::vector<std::string> m_words;
  bool m_acceptsOperands = false;
  std::vector<std::string> m_operands;
  std::optional<EarlierRun> m_earlier;
};

}  // namespace railyard
