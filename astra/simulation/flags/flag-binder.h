#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "astra/simulation/scenario.h"
#include "common/flag-values.h"
#include "common/flags.h"

namespace railyard {

/// Ties flags to the members of a scenario. The one list of bindings so declares the flags, reads
/// them and writes them.
class FlagBinder {
 public:
  /// Declares each flag in `target`. With a `scenario`, also gives it its member's value.
  FlagBinder(Flags& target, const Scenario* scenario) : m_target(&target), m_written(scenario) {}
  /// Sets each member whose flag `source` has, and notes in `scenario` where it was given.
  FlagBinder(const Flags& source, Scenario& scenario) : m_source(&source), m_read(&scenario) {}

  /// `parse` turns Fields into a value. A vector takes a repeatable flag's values, and otherwise
  /// the items of a list.
  template <typename Member, typename Parse>
  void Bind(const Flag& flag, Member& member, Parse parse) {
    if (m_target != nullptr) return Write(flag, TextsOf(member));
    std::vector<Fields> values = Read(flag);
    if (!values.empty()) Assign(flag, values, member, parse);
  }

  /// For a string, or a vector of them.
  template <typename Member>
  void Text(const Flag& flag, Member& member) {
    Bind(flag, member, [](const Fields& value) { return std::string(value.Peek()); });
  }
  template <typename Member>
  void Count(const Flag& flag, Member& member, std::string_view what, std::uint32_t least,
             std::uint32_t most = std::numeric_limits<std::uint32_t>::max()) {
    Bind(flag, member, [&](Fields& value) { return value.Count32(what, least, most); });
  }
  void Choice(const Flag& flag, std::string& member, std::string_view what,
              const std::vector<std::string>& choices);
  /// A flag that takes no value.
  void Switch(const Flag& flag, bool& member);
  /// A flag of PARAM's that means nothing here, and so has no member.
  void Idle(std::vector<std::string> spellings, std::string valueName = "");

  /// Null unless it reads.
  const Flags* Source() const { return m_source; }

 private:
  void Write(const Flag& flag, std::vector<std::string> texts);
  std::vector<Fields> Read(const Flag& flag);

  template <typename Member, typename Parse>
  static void Assign(const Flag& /*flag*/, std::vector<Fields>& values, Member& member,
                     Parse parse) {
    member = parse(values.back());
  }
  template <typename Item, typename Parse>
  static void Assign(const Flag& flag, std::vector<Fields>& values, std::vector<Item>& member,
                     Parse parse) {
    member.clear();
    if (flag.isRepeatable) {
      for (Fields& value : values) member.push_back(parse(value));
      return;
    }
    Fields items = ItemsOf(values.back());
    do {
      member.push_back(parse(items));
    } while (!items.AtEnd());
  }

  template <typename Number>
  static std::string TextOf(Number number) {
    return fmt::format("{}", number);
  }
  static std::string TextOf(const std::string& text) { return text; }
  static std::string TextOf(float number) { return TextOf(static_cast<double>(number)); }
  static std::string TextOf(bool isOn) { return isOn ? "on" : "off"; }
  static std::string TextOf(Picoseconds time);
  static std::string TextOf(const Assignments::value_type& pair) {
    return pair.first + "=" + pair.second;
  }

  template <typename Value>
  static std::vector<std::string> TextsOf(const Value& value) {
    return {TextOf(value)};
  }
  template <typename Value>
  static std::vector<std::string> TextsOf(const std::optional<Value>& value) {
    return value ? TextsOf(*value) : std::vector<std::string>();
  }
  template <typename Value>
  static std::vector<std::string> TextsOf(const std::vector<Value>& values) {
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const Value& value : values) texts.push_back(TextOf(value));
    return texts;
  }

  Flags* m_target = nullptr;
  const Scenario* m_written = nullptr;
  const Flags* m_source = nullptr;
  Scenario* m_read = nullptr;
};

/// For Flag::isRepeatable.
inline constexpr bool kRepeatable = true;

// The bindings of each part of a scenario.
void BindFlags(FlagBinder& binder, TrainingTraffic& training);
void BindFlags(FlagBinder& binder, FlowTraffic& flows);
void BindFlags(FlagBinder& binder, BenchTraffic& bench);
void BindFlags(FlagBinder& binder, ReplayTraffic& replay);
void BindFlags(FlagBinder& binder, FlowGenerators& generators);
void BindFlags(FlagBinder& binder, ParamOptions& param);
void BindFlags(FlagBinder& binder, Servers& servers);
Flag PlacementFlag();

}  // namespace railyard
