#include "astra/yaml/yaml-value.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

/// Stops an alias that holds itself, and a variable that does.
constexpr std::size_t kDeepestNesting = 12;

Location LocationOfMark(const std::string& source, const YAML::Mark& mark) {
  return {source, static_cast<std::size_t>(std::max(mark.line + 1, 0))};
}

YamlValue ConvertNode(const YAML::Node& node, const std::string& key, const Location& where,
                      std::size_t depth) {
  if (depth > kDeepestNesting) {
    throw InputError(where, fmt::format("{} is nested over {} deep", Quoted(key), kDeepestNesting));
  }
  if (!node.IsSequence() && !node.IsMap()) {
    return {YamlValue::Kind::Text, key, where, node.Scalar(), {}};
  }
  std::vector<YamlValue> parts;
  std::set<std::string> keys;
  for (const auto& part : node) {
    if (node.IsSequence()) {
      parts.push_back(ConvertNode(part, key, LocationOfMark(where.source, part.Mark()), depth + 1));
      continue;
    }
    const std::string& name = part.first.Scalar();
    const Location place = LocationOfMark(where.source, part.first.Mark());
    if (!keys.insert(name).second) {
      throw InputError(place, Quoted(name) + " is given twice, expected it once");
    }
    parts.push_back(ConvertNode(part.second, name, place, depth + 1));
  }
  return {node.IsMap() ? YamlValue::Kind::Map : YamlValue::Kind::List, key, where, "",
          std::move(parts)};
}

YAML::Node NodeOfValue(const YamlValue& value) {
  if (value.Is(YamlValue::Kind::Text)) return YAML::Node(value.Text());
  if (value.Is(YamlValue::Kind::List)) {
    YAML::Node list(YAML::NodeType::Sequence);
    for (const YamlValue& item : value.Items()) list.push_back(NodeOfValue(item));
    return list;
  }
  YAML::Node map(YAML::NodeType::Map);
  for (const YamlValue& member : value.Members()) map[member.Key()] = NodeOfValue(member);
  return map;
}

}  // namespace

YamlValue YamlValue::Load(const std::filesystem::path& path) {
  try {
    return ConvertNode(YAML::Load(ReadTextFile(path)), path.filename().string(), {path.string(), 1},
                       0);
  } catch (const YAML::Exception& error) {
    throw InputError(LocationOfMark(path.string(), error.mark), error.msg + ", expected YAML");
  }
}

YamlValue::YamlValue(Kind kind, std::string key, Location where, std::string text,
                     std::vector<YamlValue> parts)
    : m_kind(kind),
      m_key(std::move(key)),
      m_where(std::move(where)),
      m_text(std::move(text)),
      m_parts(std::move(parts)) {}

const std::string& YamlValue::Text() const {
  Expect(Kind::Text);
  return m_text;
}

double YamlValue::Number() const {
  constexpr double kLargest = 1e18;
  return Word().Number(m_key, -kLargest, kLargest);
}

const std::vector<YamlValue>& YamlValue::Items() const {
  Expect(Kind::List);
  return m_parts;
}

const std::vector<YamlValue>& YamlValue::Members() const {
  Expect(Kind::Map);
  return m_parts;
}

std::vector<YamlValue> YamlValue::OneOrMore() const {
  if (!Is(Kind::List)) return {*this};
  if (m_parts.empty()) Fail(Quoted(m_key) + " is an empty list, expected a value");
  return m_parts;
}

void YamlValue::AllowKeys(const std::vector<std::string>& keys) const {
  for (const YamlValue& member : Members()) {
    if (std::find(keys.begin(), keys.end(), member.Key()) != keys.end()) continue;
    member.Fail(fmt::format("unknown key {}{}, expected {}", Quoted(member.Key()),
                            SuggestSpelling(member.Key(), keys), JoinAsList(keys, "or")));
  }
}

const YamlValue* YamlValue::Find(std::string_view key) const {
  const auto member = std::find_if(Members().begin(), Members().end(),
                                   [&](const YamlValue& part) { return part.Key() == key; });
  return member == m_parts.end() ? nullptr : &*member;
}

const YamlValue& YamlValue::Get(std::string_view key) const {
  const YamlValue* member = Find(key);
  if (!member) Fail(fmt::format("{} lacks the key {}", Quoted(m_key), key));
  return *member;
}

std::string YamlValue::TextOf(std::string_view key) const {
  return Find(key) ? Get(key).Text() : "";
}

std::vector<YamlValue> YamlValue::ItemsOf(std::string_view key) const {
  return Find(key) ? Get(key).Items() : std::vector<YamlValue>();
}

std::vector<YamlValue> YamlValue::MembersOf(std::string_view key) const {
  return Find(key) ? Get(key).Members() : std::vector<YamlValue>();
}

bool YamlValue::FlagOf(std::string_view key) const {
  return Find(key) != nullptr && Get(key).Word().Flag(key);
}

YamlValue YamlValue::Filled(const NamedTexts& variables) const {
  std::vector<YamlValue> parts;
  parts.reserve(m_parts.size());
  for (const YamlValue& part : m_parts) parts.push_back(part.Filled(variables));
  return {m_kind, m_key, m_where, Fill(m_text, variables, 0), std::move(parts)};
}

YamlValue YamlValue::Renamed(std::string key) const {
  return {m_kind, std::move(key), m_where, m_text, m_parts};
}

YamlValue YamlValue::With(YamlValue member) const {
  std::vector<YamlValue> parts = Members();
  std::erase_if(parts, [&](const YamlValue& part) { return part.Key() == member.Key(); });
  parts.push_back(std::move(member));
  return {m_kind, m_key, m_where, m_text, std::move(parts)};
}

std::string YamlValue::Format() const {
  return YAML::Dump(NodeOfValue(*this)) + '\n';
}

void YamlValue::Expect(Kind kind) const {
  constexpr std::array kNames = {"a single value", "a list", "a map of keys"};
  if (Is(kind)) return;
  Fail(fmt::format("{} holds {}, expected {}", Quoted(m_key),
                   kNames.at(static_cast<std::size_t>(m_kind)),
                   kNames.at(static_cast<std::size_t>(kind))));
}

std::string YamlValue::Fill(std::string_view text, const NamedTexts& variables,
                            std::size_t depth) const {
  std::string filled;
  for (std::size_t sign = text.find('$'); sign != std::string_view::npos; sign = text.find('$')) {
    const std::size_t end =
        std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", sign + 1), text.size());
    const std::string name(text.substr(sign + 1, end - sign - 1));
    if (!variables.contains(name)) {
      Fail(fmt::format("${} is unknown, expected a constant or, in a command or file, a variant",
                       name));
    }
    if (depth > kDeepestNesting) Fail(fmt::format("${} is defined by itself", name));
    filled.append(text.substr(0, sign)).append(Fill(variables.at(name), variables, depth + 1));
    text.remove_prefix(end);
  }
  return filled.append(text);
}

}  // namespace railyard
