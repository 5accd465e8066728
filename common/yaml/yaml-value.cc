#include "common/yaml/yaml-value.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/core.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

/// Stops an alias that holds itself, and a variable that does.
constexpr std::size_t kDeepestNesting = 12;
constexpr std::size_t kLargestYamlBytes = std::size_t{16} << 20;
/// Aliases and variables can multiply a few lines into billions of values.
constexpr std::size_t kMostYamlValues = 200'000;

Location LocationOfMark(const std::string& source, const YAML::Mark& mark) {
  return {source, static_cast<std::size_t>(std::max(mark.line + 1, 0))};
}

/// Copies a document, with its aliases written out.
class NodeConverter {
 public:
  YamlValue Convert(const YAML::Node& node, const std::string& key, const Location& where,
                    std::size_t depth) {
    if (depth > kDeepestNesting) {
      throw InputError(where,
                       fmt::format("{} is nested over {} deep", Quoted(key), kDeepestNesting));
    }
    m_bytes += key.size() + node.Scalar().size();
    if (++m_values > kMostYamlValues || m_bytes > kLargestYamlBytes) {
      throw InputError(where, fmt::format("with its aliases the file holds over {} values or 16 "
                                          "MiB, expected less",
                                          kMostYamlValues));
    }
    if (node.IsMap()) return {YamlValue::Kind::Map, key, where, "", Members(node, where, depth)};
    if (!node.IsSequence()) return {YamlValue::Kind::Text, key, where, node.Scalar(), {}};
    std::vector<YamlValue> items;
    for (const auto& item : node) {
      items.push_back(Convert(item, key, LocationOfMark(where.source, item.Mark()), depth + 1));
    }
    return {YamlValue::Kind::List, key, where, "", std::move(items)};
  }

 private:
  std::vector<YamlValue> Members(const YAML::Node& map, const Location& where, std::size_t depth) {
    std::vector<YamlValue> members;
    std::set<std::string> keys;
    for (const auto& member : map) {
      const std::string& name = member.first.Scalar();
      const Location place = LocationOfMark(where.source, member.first.Mark());
      if (!keys.insert(name).second) {
        throw InputError(place, Quoted(name) + " is given twice, expected it once");
      }
      members.push_back(Convert(member.second, name, place, depth + 1));
    }
    return members;
  }

  std::size_t m_values = 0;
  std::size_t m_bytes = 0;
};

/// YAML forbids the tabs that editors indent with. It also allows several documents, of which
/// yaml-cpp would read the first in silence.
std::string AsOneDocument(const std::string& source, const std::string& text) {
  constexpr std::size_t kTabStop = 8;
  std::string document;
  Location where{source};
  bool hasBegun = false;
  bool hasEnded = false;
  for (const std::string& line : Split(text, '\n')) {
    ++where.line;
    const std::size_t first = std::min(line.find_first_not_of(" \t"), line.size());
    std::size_t indent = 0;
    for (std::size_t i = 0; i < first; ++i) {
      indent += line[i] == '\t' ? kTabStop - indent % kTabStop : 1;
    }
    if (line.starts_with("```"))
      throw InputError(where, "found Markdown's ```, expected YAML alone");
    document.append(indent, ' ').append(line, first) += '\n';
    if (line.starts_with("---") || line.starts_with("...")) {
      hasEnded = hasBegun;
    } else if (first < line.size() && line[first] != '#' && line[0] != '%') {
      if (hasEnded) throw InputError(where, "a second YAML document starts here, expected one");
      hasBegun = true;
    }
  }
  document.pop_back();
  return document;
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
  return Parse(path, ReadTextFile(path));
}

YamlValue YamlValue::Parse(const std::filesystem::path& source, const std::string& text) {
  const Location start{source.string(), 1};
  if (text.size() > kLargestYamlBytes) {
    throw InputError({start.source}, "the file is over 16 MiB, expected less of YAML");
  }
  try {
    const YAML::Node root = YAML::Load(AsOneDocument(start.source, text));
    if (root.IsNull()) throw InputError(start, "the file is empty, expected lines of 'key: value'");
    return NodeConverter().Convert(root, source.filename().string(), start, 0);
  } catch (const YAML::DeepRecursion& error) {
    throw InputError(LocationOfMark(start.source, error.mark),
                     fmt::format("values are nested over {} deep", kDeepestNesting));
  } catch (const YAML::Exception& error) {
    const bool mixesIndents =
        text.find("\n\t") != std::string::npos && text.find("\n ") != std::string::npos;
    throw InputError(LocationOfMark(start.source, error.mark),
                     error.msg + ", expected YAML" +
                         (mixesIndents ? "; the file is indented with both tabs and spaces" : ""));
  }
}

YamlValue YamlValue::ParseInline(const std::string& text, const Location& where) {
  try {
    YamlValue value = Parse("", text).Renamed("the spec");
    value.MoveTo(where);
    return value;
  } catch (const InputError& error) {
    throw InputError(where, error.Cause());
  }
}

YamlValue YamlValue::OfText(std::string key, std::string text) {
  return {Kind::Text, std::move(key), {}, std::move(text), {}};
}

YamlValue YamlValue::OfMap(std::string key, std::vector<YamlValue> members) {
  return {Kind::Map, std::move(key), {}, "", std::move(members)};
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
    const auto key = std::find_if(keys.begin(), keys.end(), [&](const std::string& known) {
      return EqualsIgnoringCase(known, member.Key());
    });
    if (key == keys.end()) {
      member.Fail(fmt::format("unknown key {}{}, expected {}", Quoted(member.Key()),
                              SuggestSpelling(member.Key(), keys), JoinAsList(keys, "or")));
    }
    if (Find(*key) != &member && std::count(keys.begin(), keys.end(), member.Key()) == 0) {
      member.Fail(Quoted(member.Key()) + " is given twice, expected it once");
    }
  }
}

const YamlValue* YamlValue::Find(std::string_view key) const {
  const YamlValue* found = nullptr;
  for (const YamlValue& member : Members()) {
    if (member.Key() == key) return &member;
    if (EqualsIgnoringCase(member.Key(), key)) found = &member;
  }
  return found;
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
  std::size_t uses = 0;
  return {m_kind, m_key, m_where, Fill(m_text, variables, 0, uses), std::move(parts)};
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

std::string YamlValue::FormatInline() const {
  const auto inFlowStyle = [](const YamlValue& value) {
    YAML::Emitter text;
    text << YAML::Flow << NodeOfValue(value);
    return std::string(text.c_str());
  };
  if (!Is(Kind::Map)) return inFlowStyle(*this);
  std::string text = "{";
  std::size_t line = m_where.line;
  for (const YamlValue& member : m_parts) {
    if (text.size() > 1) text += ", ";
    for (; line > 0 && line < member.Where().line; ++line) text += "\n ";
    const std::string braced = inFlowStyle(OfMap("", {member}));
    text += braced.substr(1, braced.size() - 2);
  }
  return text + "}";
}

void YamlValue::MoveTo(const Location& where) {
  m_where = {where.source,
             where.line == 0 ? 0 : where.line + std::max<std::size_t>(m_where.line, 1) - 1};
  for (YamlValue& part : m_parts) part.MoveTo(where);
}

void YamlValue::Expect(Kind kind) const {
  constexpr std::array kNames = {"a single value", "a list", "a map of keys"};
  if (Is(kind)) return;
  Fail(fmt::format("{} holds {}, expected {}", Quoted(m_key),
                   kNames.at(static_cast<std::size_t>(m_kind)),
                   kNames.at(static_cast<std::size_t>(kind))));
}

std::string YamlValue::Fill(std::string_view text, const NamedTexts& variables, std::size_t depth,
                            std::size_t& uses) const {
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
    filled.append(text.substr(0, sign))
        .append(Fill(variables.at(name), variables, depth + 1, uses));
    if (++uses > kMostYamlValues || filled.size() > kLargestYamlBytes) {
      Fail(fmt::format("${} makes the text grow beyond {} variables or 16 MiB, expected less", name,
                       kMostYamlValues));
    }
    text.remove_prefix(end);
  }
  return filled.append(text);
}

}  // namespace railyard
