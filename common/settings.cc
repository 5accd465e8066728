#include "common/settings.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "common/columns.h"
#include "common/conf-file.h"
#include "common/words.h"

namespace railyard {
namespace {

/// Whether the words that are left begin as more of a value: "* 1024", "e-3" or "per cent".
bool ContinuesValue(Fields rest) {
  if (rest.AtEnd()) return false;
  std::string words = ToLower(rest.Word(""));
  words += rest.Peek();
  for (const std::string_view share : {"percent", "permille", "perthousand", "permillion"}) {
    if (words.starts_with(share)) return true;
  }
  for (const std::string_view sign : {"*", "x", "\u00d7", "/", "^", "<<", "+", "e-"}) {
    if (words.starts_with(sign)) return StartsAsNumber(words.substr(sign.size()));
  }
  return false;
}

}  // namespace

void Settings::Declare(const Key& key) {
  Entry& entry = m_entries[key.name];
  entry.key = key;
  if (entry.origin == Origin::Default) entry.value = Fields::Of(key.defaultValue, {});
}

void Settings::AcceptPrefix(std::string prefix) {
  m_prefixes.push_back(std::move(prefix));
}

std::vector<Settings::Key> Settings::DeclaredKeys() const {
  std::vector<Key> keys;
  keys.reserve(m_entries.size());
  for (const auto& [name, entry] : m_entries) keys.push_back(entry.key);
  return keys;
}

void Settings::ReadConf(TextReader& reader, Log& log) {
  const auto isKey = [&](std::string_view word) { return IsDeclared(word); };
  const std::vector<ConfStatement> statements = ReadConfStatements(reader, isKey);
  const auto isKnown = [&](const ConfStatement& statement) { return IsDeclared(statement.key); };
  if (!statements.empty() && std::none_of(statements.begin(), statements.end(), isKnown)) {
    throw InputError(statements[0].where,
                     DescribeUnknown(statements[0].key) + ", expected lines such as 'CC_MODE 1'");
  }
  std::set<std::string> given;
  std::set<std::string> unknown;
  for (const ConfStatement& statement : statements) {
    if (isKnown(statement)) {
      const Entry& earlier = m_entries[statement.key];
      const bool isRepeated = !given.insert(statement.key).second;
      if (isRepeated && earlier.origin == Origin::File &&
          earlier.value.Words() != statement.words) {
        log.Warn(statement.where.Say(fmt::format("{} is also set on line {}; the last one counts",
                                                 statement.key, earlier.value.Where().line)));
      }
      Store(statement.key, {statement.words, statement.where}, Origin::File);
    } else if (unknown.insert(statement.key).second) {
      log.Warn(statement.where.Say(DescribeUnknown(statement.key) + " is ignored"));
    }
  }
}

void Settings::Set(std::string_view key, std::string_view value, Origin origin,
                   const Location& where) {
  const std::string name = ToUpper(key);
  if (!IsDeclared(name)) throw InputError(where, DescribeUnknown(name));
  Store(name, Fields::Of(value, where), origin);
}

void Settings::Assign(std::string_view assignment) {
  const Location where{"--set"};
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(where, fmt::format("found {}, expected KEY=VALUE", Quoted(assignment)));
  }
  Set(assignment.substr(0, equals), assignment.substr(equals + 1), Origin::CommandLine, where);
}

void Settings::Force(std::string_view key, std::string_view value) {
  Entry& entry = m_entries.at(std::string(key));
  if (entry.origin == Origin::CommandLine || entry.value.Peek() == value) return;
  entry.overruled = GivenByUser(key);
  entry.value = Fields::Of(value, {});
  entry.origin = std::max(entry.origin, Origin::Preset);
}

Settings::Origin Settings::OriginOf(std::string_view key) const {
  return m_entries.at(std::string(key)).origin;
}

Location Settings::WhereSet(std::string_view key) const {
  return m_entries.at(std::string(key)).value.Where();
}

bool Settings::HasValue(std::string_view key) const {
  return !m_entries.at(std::string(key)).value.AtEnd();
}

bool Settings::Flag(std::string_view key) {
  return Read(key, [&](Fields& value) { return value.Flag(key); });
}

std::uint64_t Settings::Count(std::string_view key, std::uint64_t least, std::uint64_t most) {
  return Read(key, [&](Fields& value) { return value.Count(key, least, most); });
}

Picoseconds Settings::Duration(std::string_view key, Picoseconds bareUnit) {
  return Read(key, [&](Fields& value) { return value.Duration(key, bareUnit); });
}

std::size_t Settings::Choice(std::string_view key, const std::vector<std::string>& choices) {
  return Read(key, [&](Fields& value) { return value.Choice(key, choices); });
}

std::string Settings::Text(std::string_view key) {
  const Fields value = Use(key);
  // The shell has already delimited a value from the command line, which may hold spaces.
  if (OriginOf(key) > Origin::File) return TextOfLine(value);
  std::string text(value.Peek());
  m_entries.at(std::string(key)).value = Fields::Of(text, value.Where());
  return text;
}

std::filesystem::path Settings::InputPath(std::string_view key) {
  return FindInput(key, Text(key));
}

std::vector<std::filesystem::path> Settings::InputPaths(std::string_view key) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& named : Split(Text(key), ':')) {
    if (!named.empty()) paths.push_back(FindInput(key, named));
  }
  return paths;
}

std::filesystem::path Settings::FindInput(std::string_view key,
                                          const std::filesystem::path& named) const {
  if (named.empty() || OriginOf(key) != Origin::File) return named;
  const std::filesystem::path folder = std::filesystem::path(WhereSet(key).source).parent_path();
  for (const std::filesystem::path& path :
       {m_confFolder / named, folder / named, folder / named.filename()}) {
    std::error_code unreadable;
    if (std::filesystem::exists(path, unreadable)) return path;
  }
  return named;
}

void Settings::WarnOfUnused(Log& log) const {
  std::vector<std::string> unused;
  for (const auto& [name, entry] : m_entries) {
    if (entry.overruled || (GivenByUser(name) && !entry.used)) unused.push_back(name);
  }
  if (!unused.empty()) log.Warn(fmt::format("no effect on this run: {}", fmt::join(unused, ", ")));
}

std::map<std::string, std::string> Settings::Effective() const {
  std::map<std::string, std::string> effective;
  for (const auto& [name, entry] : m_entries) {
    if (entry.used) effective[name] = TextOfLine(entry.value);
  }
  return effective;
}

bool Settings::IsDeclared(std::string_view key) const {
  const auto begins = [&](const std::string& prefix) { return key.starts_with(prefix); };
  return m_entries.contains(key) || std::ranges::any_of(m_prefixes, begins);
}

std::string Settings::DescribeUnknown(std::string_view key) const {
  std::vector<std::string> names;
  names.reserve(m_entries.size());
  for (const auto& [name, entry] : m_entries) names.push_back(name);
  return "unknown key " + Quoted(key) + SuggestSpelling(key, names);
}

void Settings::Store(const std::string& key, Fields value, Origin origin) {
  Entry& entry = m_entries[key];
  entry.key.name = key;
  if (origin < entry.origin) return;
  entry.value = std::move(value);
  entry.origin = origin;
}

Fields Settings::Use(std::string_view key) {
  Entry& entry = m_entries.at(std::string(key));
  entry.used = true;
  return entry.value;
}

void Settings::DropNote(std::string_view key, const Fields& value) {
  // In a file, words after the value are a note; a number there is more likely a mistake.
  const bool isNote =
      OriginOf(key) == Origin::File && !StartsAsNumber(value.Peek()) && !ContinuesValue(value);
  if (!isNote) value.ExpectEnd(fmt::format("the value of {}", key));
  std::vector<std::string> words = value.Words();
  words.resize(words.size() - value.Left());
  m_entries.at(std::string(key)).value = Fields(std::move(words), value.Where());
}

}  // namespace railyard
