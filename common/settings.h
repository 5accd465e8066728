#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/fields.h"
#include "common/log.h"
#include "common/text-reader.h"

namespace railyard {

/// Conf keys and their values. Each layer declares the keys it understands and later reads the
/// ones it needs, so a key that the user gave and nothing read can be reported.
class Settings {
 public:
  /// Where a value came from, weakest first.
  enum class Origin { Default, Preset, File, Environment, CommandLine };

  struct Key {
    std::string name;
    std::string defaultValue;
    std::string help;
  };

  /// Declaring a key again replaces its default and help.
  void Declare(const Key& key);
  /// Any key that begins so may be given. One that nothing declares is reported as unused.
  void AcceptPrefix(std::string prefix);
  std::vector<Key> DeclaredKeys() const;

  /// Reads `KEY value` lines. An unknown key gets a warning. A later file overrides an earlier one.
  void ReadConf(TextReader& reader, Log& log);
  /// Sets a key unless a stronger origin already has. An unknown key is an error.
  void Set(std::string_view key, std::string_view value, Origin origin, const Location& where = {});
  /// Sets a key from "KEY=VALUE", as given to --set.
  void Assign(std::string_view assignment);
  /// Gives a key the value that a model insists on, unless the command line has set it.
  /// Call it after the conf has been read.
  void Force(std::string_view key, std::string_view value);

  Origin OriginOf(std::string_view key) const;
  Location WhereSet(std::string_view key) const;
  bool GivenByUser(std::string_view key) const { return OriginOf(key) > Origin::Preset; }
  /// False for a key that has no default and that nothing has set.
  bool HasValue(std::string_view key) const;

  /// Parses a key's value with `parse(Fields&)`, and notes that the key took effect.
  template <typename Parse>
  auto Read(std::string_view key, Parse parse) {
    Fields value = Use(key);
    auto result = parse(value);
    DropNote(key, value);
    return result;
  }
  bool Flag(std::string_view key);
  std::uint64_t Count(std::string_view key, std::uint64_t least = 0,
                      std::uint64_t most = Fields::kAnyCount);
  Picoseconds Duration(std::string_view key, Picoseconds bareUnit);
  std::size_t Choice(std::string_view key, const std::vector<std::string>& choices);
  /// A word such as a file name; empty if the key has no value.
  std::string Text(std::string_view key);
  /// A file to read. One that a conf names is sought from the working folder, then from the conf's.
  std::filesystem::path InputPath(std::string_view key);
  /// The same for several, which colons separate.
  std::vector<std::filesystem::path> InputPaths(std::string_view key);
  /// Takes the place of the working folder in that search.
  void SetConfFolder(std::filesystem::path folder) { m_confFolder = std::move(folder); }

  /// Names, in one warning, the keys that the user gave and that took no effect.
  void WarnOfUnused(Log& log) const;
  /// Every key that was read, with its value.
  std::map<std::string, std::string> Effective() const;

 private:
  struct Entry {
    Key key;
    Fields value;
    Origin origin = Origin::Default;
    bool used = false;
    bool overruled = false;
  };

  bool IsDeclared(std::string_view key) const;
  std::string DescribeUnknown(std::string_view key) const;
  void Store(const std::string& key, Fields value, Origin origin);
  std::filesystem::path FindInput(std::string_view key, const std::filesystem::path& named) const;
  Fields Use(std::string_view key);
  /// Removes the words that a parser left, or fails if they cannot be a note.
  void DropNote(std::string_view key, const Fields& value);

  std::map<std::string, Entry, std::less<>> m_entries;
  std::vector<std::string> m_prefixes;
  std::filesystem::path m_confFolder;
};

}  // namespace railyard
