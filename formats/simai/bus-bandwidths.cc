#include "formats/simai/bus-bandwidths.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "astra/backends/analytical/server-hardware.h"
#include "common/columns.h"
#include "common/text-reader.h"
#include "common/words.h"
#include "common/yaml/yaml-value.h"

namespace railyard {
namespace {

constexpr std::array kSections = {BusbwSection::Tp, BusbwSection::Dp, BusbwSection::Ep,
                                  BusbwSection::Pp};

std::string SectionName(BusbwSection section) {
  return std::array{"TP", "DP", "EP", "PP"}.at(static_cast<std::size_t>(section));
}

std::vector<BusbwKey> KeysOf(BusbwSection section) {
  if (section == BusbwSection::Pp) return {{section}};
  return {{section, CollectiveKind::AllReduce},
          {section, CollectiveKind::AllGather},
          {section, CollectiveKind::ReduceScatter},
          {section, CollectiveKind::AllToAll}};
}

/// Such as "allreduce" for "All_Reduce" or SimAI's "allreduce,".
std::string PlainKey(std::string_view word) {
  std::string key = WithoutSeparators(word.substr(0, word.find(',')));
  std::erase(key, ' ');
  return key;
}

std::string KeyName(BusbwKey key) {
  return key.kind ? PlainKey(NameOf(*key.kind)) : "busbw";
}

std::optional<BusbwSection> FindSection(std::string_view word) {
  for (const BusbwSection section : kSections) {
    if (PlainKey(word) == PlainKey(SectionName(section))) return section;
  }
  return std::nullopt;
}

/// Takes the sections and entries of either form of the file, in order.
class EntryCollector {
 public:
  EntryCollector(BusBandwidths& bandwidths, Log& log) : m_bandwidths(bandwidths), m_log(log) {}

  void OpenSection(std::string_view name, const Location& where) {
    m_section = FindSection(name);
    m_isOpen = true;
    if (m_section) return;
    m_log.Warn(where.Say(
        fmt::format("unknown section {} is ignored, expected TP, DP, EP or PP", Quoted(name))));
  }

  void Add(std::string_view name, Fields value) {
    if (!m_isOpen) value.Fail(Quoted(name) + " is in no section, expected a line such as 'TP:'");
    if (!m_section) return;
    std::vector<std::string> known;
    for (const BusbwKey key : KeysOf(*m_section)) {
      known.push_back(KeyName(key));
      if (PlainKey(name) != known.back()) continue;
      if (m_bandwidths.entries.contains(key)) {
        m_log.Warn(value.Where().Say(NameOf(key) + " is given twice; the last one counts"));
      }
      m_bandwidths.entries[key] = {ReadValue(key, value), value.Where()};
      return;
    }
    m_log.Warn(value.Where().Say(fmt::format("unknown key {} is ignored, expected {}", Quoted(name),
                                             JoinAsList(known, "or"))));
  }

 private:
  static std::optional<float> ReadValue(BusbwKey key, Fields& value) {
    const std::string word = ToLower(value.Peek());
    if (word.empty() || word == "null" || word == "~" || ParseNumber(word) == 0) return {};
    const float gibPerSecond = ReadGibPerSecond(value, NameOf(key));
    value.ExpectEnd(NameOf(key));
    return gibPerSecond;
  }

  BusBandwidths& m_bandwidths;
  Log& m_log;
  std::optional<BusbwSection> m_section;
  bool m_isOpen = false;
};

/// SimAI's form has a title line and no indentation, so it is not a YAML map of maps.
std::optional<YamlValue> ParseNestedYaml(const std::string& source, const std::string& text) {
  try {
    YamlValue root = YamlValue::Parse(source, text);
    const auto isMap = [](const YamlValue& section) { return section.Is(YamlValue::Kind::Map); };
    if (std::any_of(root.Members().begin(), root.Members().end(), isMap)) return root;
  } catch (const InputError&) {
    // The reader of lines takes over, and says what is wrong if it fails too.
  }
  return std::nullopt;
}

void ReadYaml(const YamlValue& root, EntryCollector& collector) {
  for (const YamlValue& section : root.Members()) {
    collector.OpenSection(section.Key(), section.Where());
    const bool isNull = section.Is(YamlValue::Kind::Text) && section.Text().empty();
    if (!FindSection(section.Key()) || isNull) continue;
    if (!section.Is(YamlValue::Kind::Map)) {
      section.Fail(section.Key() + " has no keys, expected 'key: GiB/s' below it");
    }
    for (const YamlValue& entry : section.Members()) {
      collector.Add(entry.Key(), Fields::Of(entry.Text(), entry.Where()));
    }
  }
}

/// Tells a section or an entry, even one without its colon, from the notes that follow them.
bool LooksLikeBusbwLine(const Fields& line) {
  return TextOfLine(line).find(':') != std::string::npos ||
         (line.Left() == 2 && StartsAsNumber(line.Words()[1]));
}

void ReadLines(TextReader reader, EntryCollector& collector) {
  bool isFirst = true;
  const auto next = [&] {
    return isFirst ? reader.NextLine()
                   : NextDataLine(reader, "'SECTION:' or 'key: GiB/s'", LooksLikeBusbwLine);
  };
  while (const std::optional<Fields> line = next()) {
    const std::string text = TextOfLine(*line);
    if (text == "---") continue;
    const std::size_t colon = text.find(':');
    const std::string name = text.substr(0, colon);
    const bool isTitle = std::exchange(isFirst, false) && !FindSection(name);
    if (isTitle) continue;
    if (colon == std::string::npos) {
      line->Fail(Quoted(text) + " has no colon, expected 'SECTION:' or 'key: GiB/s'");
    }
    const bool isUpperCase = name == ToUpper(name);
    if (colon + 1 == text.size() && (isUpperCase || FindSection(name))) {
      collector.OpenSection(name, line->Where());
    } else if (FindSection(name)) {
      line->Fail(fmt::format("{} is not YAML, expected '{}:' alone", Quoted(text), name));
    } else {
      collector.Add(name, Fields::Of(text.substr(colon + 1), line->Where()));
    }
  }
}

}  // namespace

std::string NameOf(BusbwKey key) {
  return SectionName(key.section) + " " + KeyName(key);
}

std::optional<float> BusBandwidths::Find(BusbwKey key) const {
  const auto entry = entries.find(key);
  return entry == entries.end() ? std::nullopt : entry->second.gibPerSecond;
}

float BusBandwidths::Require(BusbwKey key, const std::string& user) const {
  if (const std::optional<float> gibPerSecond = Find(key)) return *gibPerSecond;
  const auto entry = entries.find(key);
  const bool isAbsent = entry == entries.end();
  throw InputError(isAbsent ? Location{source} : entry->second.where,
                   fmt::format("{} is {}, expected GiB/s above 0, because {} needs it", NameOf(key),
                               isAbsent ? "missing" : "null", user));
}

BusBandwidths ReadBusBandwidths(const std::filesystem::path& path, Log& log) {
  BusBandwidths bandwidths{.source = path.string()};
  EntryCollector collector(bandwidths, log);
  const std::string text = ReadTextFile(path);
  if (const std::optional<YamlValue> root = ParseNestedYaml(bandwidths.source, text)) {
    ReadYaml(*root, collector);
  } else {
    ReadLines({bandwidths.source, text}, collector);
  }
  if (bandwidths.entries.empty()) {
    throw InputError({bandwidths.source},
                     "the file gives no bandwidth, expected sections TP, DP, EP and PP");
  }
  return bandwidths;
}

std::string FormatBusBandwidths(const BusBandwidths& bandwidths) {
  // SimAI discards the first line.
  std::string text = "# Bus bandwidths in GiB/s\n";
  for (const BusbwSection section : kSections) {
    text += SectionName(section) + ":\n";
    for (const BusbwKey key : KeysOf(section)) {
      const std::optional<float> value = bandwidths.Find(key);
      text += fmt::format("  {}: {}\n", KeyName(key), value ? fmt::to_string(*value) : "null");
    }
  }
  return text;
}

}  // namespace railyard
