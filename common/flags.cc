#include "common/flags.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {

bool Flag::IsSpelt(std::string_view spelling) const {
  return std::ranges::find(spellings, spelling) != spellings.end();
}

bool Flag::TakesPath() const {
  return std::ranges::any_of(std::array{"FILE", "DIR", "PATH"}, [this](const char* word) {
    return valueName.find(word) != std::string::npos;
  });
}

std::string Flag::Key() const {
  if (!key.empty()) return key;
  std::string last = spellings.back().substr(spellings.back().find_first_not_of('-'));
  std::ranges::replace(last, '-', '_');
  return last;
}

void Flags::Add(Flag flag) {
  m_flags.push_back(std::move(flag));
  m_valuesOfFlag.emplace_back();
}

void Flags::AddRepeatable(Flag flag) {
  flag.isRepeatable = true;
  Add(std::move(flag));
}

const Flag* Flags::Find(std::string_view spelling) const {
  const std::size_t index = IndexOf(spelling);
  return index < m_flags.size() ? &m_flags[index] : nullptr;
}

void Flags::Give(std::string_view spelling, Fields value) {
  const std::size_t index = IndexOf(spelling);
  m_valuesOfFlag.at(index).push_back(std::move(value));
  if (!m_flags[index].isRepeatable) ExpectOneValue(spelling);
}

void Flags::Forget(std::string_view spelling) {
  m_valuesOfFlag.at(IndexOf(spelling)).clear();
  m_turnedOff.erase(IndexOf(spelling));
}

void Flags::TurnOff(std::string_view spelling) {
  Forget(spelling);
  m_turnedOff.insert(IndexOf(spelling));
}

void Flags::Rewrite(std::string_view spelling,
                    const std::function<std::string(const std::string&)>& rewrite) {
  for (Fields& value : m_valuesOfFlag.at(IndexOf(spelling))) {
    value = Fields({rewrite(std::string(value.Peek()))}, value.Where());
  }
}

const std::vector<Fields>& Flags::Values(std::string_view spelling) const {
  return m_valuesOfFlag.at(IndexOf(spelling));
}

std::optional<Fields> Flags::Value(std::string_view spelling) const {
  if (!Has(spelling)) return std::nullopt;
  return Values(spelling).back();
}

std::string Flags::Text(std::string_view spelling) const {
  return Has(spelling) ? std::string(Values(spelling).back().Peek()) : "";
}

void Flags::ExpectOneValue(std::string_view spelling) const {
  const std::vector<Fields>& values = Values(spelling);
  for (const Fields& value : values) {
    if (value.Peek() == values[0].Peek()) continue;
    const std::string both = fmt::format("is given as {} and as {}, expected one value",
                                         Quoted(values[0].Peek()), Quoted(value.Peek()));
    if (value.Where().line > 0) value.Fail(fmt::format("{} {}", Find(spelling)->Key(), both));
    Fail(fmt::format("{} {}", value.Where().source, both));
  }
}

void Flags::Fail(std::string_view message) const {
  throw InputError(fmt::format("{}; see '{} --help'", message, m_command));
}

std::size_t Flags::IndexOf(std::string_view spelling) const {
  const auto isIt = [&](const Flag& flag) { return flag.IsSpelt(spelling); };
  return static_cast<std::size_t>(std::ranges::find_if(m_flags, isIt) - m_flags.begin());
}

}  // namespace railyard
