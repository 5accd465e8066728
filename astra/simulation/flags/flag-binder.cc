#include "astra/simulation/flags/flag-binder.h"

namespace railyard {

void FlagBinder::Choice(const Flag& flag, std::string& member, std::string_view what,
                        const std::vector<std::string>& choices) {
  Bind(flag, member, [&](Fields& value) {
    return value.Peek().empty() ? "" : choices[value.Choice(what, choices)];
  });
}

void FlagBinder::Switch(const Flag& flag, bool& member) {
  if (m_target == nullptr) {
    member = member || !Read(flag).empty();
    return;
  }
  m_target->Add(flag);
  const std::string& name = flag.spellings.front();
  if (m_written != nullptr && member) m_target->Give(name, {{}, m_written->Where(name)});
}

void FlagBinder::Idle(std::vector<std::string> spellings, std::string valueName) {
  const Flag flag{std::move(spellings), std::move(valueName), "accepted, with no effect"};
  if (m_target != nullptr) return m_target->Add(flag);
  const std::vector<Fields> values = Read(flag);
  if (values.empty()) return;
  const std::string spelling = m_read->Spelling(flag.spellings.front());
  m_read->idleFlags.push_back(
      values.back().AtEnd() ? spelling : fmt::format("{} {}", spelling, values.back().Peek()));
}

void FlagBinder::Write(const Flag& flag, std::vector<std::string> texts) {
  m_target->Add(flag);
  if (m_written == nullptr) return;
  if (!flag.isRepeatable) texts = {fmt::format("{}", fmt::join(texts, ","))};
  const std::string& name = flag.spellings.front();
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i].empty()) m_target->Give(name, {{texts[i]}, m_written->Where(name, i)});
  }
}

std::vector<Fields> FlagBinder::Read(const Flag& flag) {
  const std::string& name = flag.spellings.front();
  if (m_source->Find(name) == nullptr || !m_source->Has(name)) return {};
  std::vector<Fields> values = m_source->Values(name);
  if (!m_source->Find(name)->isRepeatable) values = {values.back()};
  std::vector<Location>& origins = m_read->origins[name];
  origins.clear();
  for (const Fields& value : values) origins.push_back(value.Where());
  return values;
}

std::string FlagBinder::TextOf(Picoseconds time) {
  for (const auto& [unit, name] :
       {std::pair(kSecond, "s"), {kMillisecond, "ms"}, {kMicrosecond, "us"}, {kNanosecond, "ns"}}) {
    if (time % unit == 0) return fmt::format("{}{}", time / unit, name);
  }
  return fmt::format("{}ps", time);
}

}  // namespace railyard
