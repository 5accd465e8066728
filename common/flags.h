#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/fields.h"

namespace railyard {

/// A flag is known by its exact spellings, with one dash or two, because the peers' scripts hold
/// the likes of -topo and --b.
struct Flag {
  std::vector<std::string> spellings;
  /// Such as "FILE"; empty for a flag that takes no value, in brackets if it may be left out.
  std::string valueName;
  std::string help;
  /// Whether it may be given several different values.
  bool isRepeatable = false;
  /// Its name in a file and in Python, where that is not a spelling.
  std::string key;

  bool IsSpelt(std::string_view spelling) const;
  bool TakesPath() const;
  /// `key`, or else the last spelling, as in fast_forward.
  std::string Key() const;
};

/// The flags of one command with their values, from a command line, a file or Python. Any spelling
/// names a flag in a query.
class Flags {
 public:
  /// `command` is what a user types before the flags, such as "railyard run".
  explicit Flags(std::string command) : m_command(std::move(command)) {}

  void Add(Flag flag);
  void AddRepeatable(Flag flag);
  const std::vector<Flag>& Declared() const { return m_flags; }
  /// Null if none is spelt so.
  const Flag* Find(std::string_view spelling) const;

  /// `value` is one word, or none for a flag that takes no value. Throws InputError if a flag that
  /// takes one value already has another.
  void Give(std::string_view spelling, Fields value);
  /// As if the flag had not been given.
  void Forget(std::string_view spelling);
  /// Gives false to a flag that takes no value, which then overrides a file's or a model's true.
  void TurnOff(std::string_view spelling);
  /// Replaces each value given to a flag.
  void Rewrite(std::string_view spelling,
               const std::function<std::string(const std::string&)>& rewrite);

  bool Has(std::string_view spelling) const { return !Values(spelling).empty(); }
  bool IsTurnedOff(std::string_view spelling) const {
    return m_turnedOff.contains(IndexOf(spelling));
  }
  /// Whether it was typed in just this spelling, which only a command line can tell.
  bool WasSpelt(std::string_view spelling) const { return m_spellingsTyped.contains(spelling); }
  /// Each is located where it was given: at a line of a file, or at the flag.
  const std::vector<Fields>& Values(std::string_view spelling) const;
  /// The last value given.
  std::optional<Fields> Value(std::string_view spelling) const;
  /// The last value given; empty if there is none.
  std::string Text(std::string_view spelling) const;
  /// Throws InputError if a flag was given different values.
  void ExpectOneValue(std::string_view spelling) const;

  /// Throws an InputError that also points to the help.
  [[noreturn]] void Fail(std::string_view message) const;

 protected:
  void NoteSpelling(std::string spelling) { m_spellingsTyped.insert(std::move(spelling)); }

 private:
  /// Past the end if there is no such flag.
  std::size_t IndexOf(std::string_view spelling) const;

  std::string m_command;
  std::vector<Flag> m_flags;
  std::vector<std::vector<Fields>> m_valuesOfFlag;
  std::set<std::string, std::less<>> m_spellingsTyped;
  std::set<std::size_t> m_turnedOff;
};

}  // namespace railyard
