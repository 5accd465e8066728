#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "common/fields.h"

namespace railyard {

/// Text by name: the variables of a case, or the cells of a row.
using NamedTexts = std::map<std::string, std::string>;

/// A part of a YAML file that knows its key and line. Every accessor throws an InputError if the
/// part is not what was asked for.
class YamlValue {
 public:
  enum class Kind : std::uint8_t { Text, List, Map };

  static YamlValue Load(const std::filesystem::path& path);
  static YamlValue Parse(const std::filesystem::path& source, const std::string& text);
  /// A value that is itself a part of something else, such as a flag's. It starts at `where`.
  static YamlValue ParseInline(const std::string& text, const Location& where);
  static YamlValue OfText(std::string key, std::string text);
  static YamlValue OfMap(std::string key, std::vector<YamlValue> members);

  YamlValue(Kind kind, std::string key, Location where, std::string text,
            std::vector<YamlValue> parts);

  bool Is(Kind kind) const { return m_kind == kind; }
  /// Its key in a map. The items of a list have the list's.
  const std::string& Key() const { return m_key; }
  const Location& Where() const { return m_where; }

  const std::string& Text() const;
  double Number() const;
  /// The text as a single word.
  Fields Word() const { return {{Text()}, m_where}; }
  const std::vector<YamlValue>& Items() const;
  const std::vector<YamlValue>& Members() const;
  /// The items of a list, which must have one, or else the value itself.
  std::vector<YamlValue> OneOrMore() const;

  void AllowKeys(const std::vector<std::string>& keys) const;
  /// In any letter case. Null if the map has no such key.
  const YamlValue* Find(std::string_view key) const;
  const YamlValue& Get(std::string_view key) const;
  // These are empty if the map has no such key.
  std::string TextOf(std::string_view key) const;
  std::vector<YamlValue> ItemsOf(std::string_view key) const;
  std::vector<YamlValue> MembersOf(std::string_view key) const;
  bool FlagOf(std::string_view key) const;

  /// A copy in whose texts each $name is replaced by that variable, which may hold others.
  YamlValue Filled(const NamedTexts& variables) const;
  YamlValue Renamed(std::string key) const;
  /// A copy of a map that ends with `member`, in place of any that had its key.
  YamlValue With(YamlValue member) const;
  /// The text of a file that holds it.
  std::string Format() const;
  /// In braces or brackets. The members of a map keep their distances from its first line.
  std::string FormatInline() const;

  [[noreturn]] void Fail(std::string_view message) const { throw InputError(m_where, message); }

 private:
  void Expect(Kind kind) const;
  void MoveTo(const Location& where);
  std::string Fill(std::string_view text, const NamedTexts& variables, std::size_t depth,
                   std::size_t& uses) const;

  Kind m_kind;
  std::string m_key;
  Location m_where;
  std::string m_text;
  std::vector<YamlValue> m_parts;
};

}  // namespace railyard
