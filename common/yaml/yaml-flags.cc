#include "common/yaml/yaml-flags.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "common/words.h"

namespace railyard {
namespace {

constexpr std::string_view kAssignment = "KEY=VALUE";

bool TakesSpec(const Flag& flag) {
  return flag.valueName.ends_with("SPEC");
}

std::string JoinedItems(const YamlValue& value, std::string_view separator) {
  std::vector<std::string> items;
  for (const YamlValue& item : value.OneOrMore()) items.push_back(item.Text());
  return fmt::format("{}", fmt::join(items, separator));
}

std::vector<Fields> ValuesOfMember(const Flag& flag, const YamlValue& member) {
  std::vector<Fields> values;
  const auto add = [&](const std::string& text, const YamlValue& source) {
    if (text.empty() && !flag.valueName.starts_with('[')) {
      source.Fail(fmt::format("{} has no value, expected {}", member.Key(), flag.valueName));
    }
    values.emplace_back(std::vector{text}, source.Where());
  };
  if (flag.valueName.empty()) {
    if (member.Word().Flag(member.Key())) values.push_back(Fields({}, member.Where()));
  } else if (flag.valueName == kAssignment && member.Is(YamlValue::Kind::Map)) {
    for (const YamlValue& pair : member.Members()) {
      add(pair.Key() + "=" + TextOfSetting(pair), pair);
    }
  } else if (flag.valueName == "LIST" || flag.valueName == "RANKS") {
    add(JoinedItems(member, ","), member);
  } else {
    for (const YamlValue& item : member.OneOrMore()) {
      add(TakesSpec(flag) && item.Is(YamlValue::Kind::Map) ? item.FormatInline() : item.Text(),
          item);
    }
  }
  return values;
}

YamlValue PartOfValue(const Flag& flag, const Fields& value) {
  const std::string text(value.Peek());
  if (flag.valueName.empty()) return YamlValue::OfText(flag.Key(), "true");
  if (flag.valueName == kAssignment) {
    const std::size_t equals = text.find('=');
    return YamlValue::OfText(text.substr(0, equals), text.substr(equals + 1));
  }
  if (TakesSpec(flag) && IsInlineSpec(text)) {
    return YamlValue::ParseInline(text, value.Where()).Renamed(flag.Key());
  }
  return YamlValue::OfText(flag.Key(), text);
}

}  // namespace

const Flag& FlagOfKey(const Flags& flags, const YamlValue& member) {
  const std::string& key = member.Key();
  std::string dashed = key;
  std::ranges::replace(dashed, '_', '-');
  for (const std::string& spelling : {"--" + key, "-" + key, key, "--" + dashed}) {
    if (const Flag* flag = flags.Find(spelling)) return *flag;
  }
  std::vector<std::string> names;
  for (const Flag& flag : flags.Declared()) {
    if (flag.Key() == key) return flag;
    names.push_back(flag.Key());
    for (const std::string& spelling : flag.spellings) {
      if (spelling.size() > 3) names.push_back(spelling.substr(spelling.find_first_not_of('-')));
    }
  }
  member.Fail(fmt::format("unknown flag {}{}", Quoted(key), SuggestSpelling(key, names)));
}

void GiveFlags(const std::vector<YamlValue>& members, Flags& flags) {
  for (const YamlValue& member : members) {
    const Flag& flag = FlagOfKey(flags, member);
    const std::vector<Fields> values = ValuesOfMember(flag, member);
    if (values.empty() && flag.valueName.empty()) flags.TurnOff(flag.spellings[0]);
    for (const Fields& value : values) flags.Give(flag.spellings[0], value);
  }
}

std::vector<YamlValue> MembersOfFlags(const Flags& flags) {
  std::vector<YamlValue> members;
  for (const Flag& flag : flags.Declared()) {
    std::vector<YamlValue> parts;
    for (const Fields& value : flags.Values(flag.spellings[0])) {
      parts.push_back(PartOfValue(flag, value));
    }
    if (parts.empty()) continue;
    if (flag.valueName == kAssignment) {
      YamlValue pairs = YamlValue::OfMap(flag.Key(), {});
      for (const YamlValue& pair : parts) pairs = pairs.With(pair.Renamed(ToUpper(pair.Key())));
      members.push_back(pairs);
    } else if (parts.size() == 1 || !flag.isRepeatable) {
      members.push_back(parts.back());
    } else {
      members.emplace_back(YamlValue::Kind::List, flag.Key(), Location(), "", parts);
    }
  }
  return members;
}

std::string TextOfSetting(const YamlValue& member) {
  return JoinedItems(member, ToUpper(member.Key()).ends_with("_FILES") ? ":" : " ");
}

bool IsInlineSpec(const std::string& value) {
  std::error_code tooLong;
  return value.starts_with('{') && !std::filesystem::exists(value, tooLong);
}

}  // namespace railyard
