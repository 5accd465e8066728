#include <cctype>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "ns3/boolean.h"
#include "ns3/data-rate.h"
#include "ns3/double.h"
#include "ns3/nstime.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include "common/words.h"
#include "fabric-attribute-keys-internal.h"

namespace ns3::fabric {
namespace {

template <typename Value>
const Value* InitialAs(const TypeId::AttributeInformation& attribute) {
  return dynamic_cast<const Value*>(PeekPointer(attribute.initialValue));
}

/// ns-3 tells a numeric checker's range only as text: "uint32_t 1:100".
template <typename Number>
std::pair<Number, Number> RangeOf(const AttributeChecker& checker) {
  const std::string text = checker.GetUnderlyingTypeInformation();
  const std::vector<std::string> ends = railyard::Split(text.substr(text.rfind(' ') + 1), ':');
  return {static_cast<Number>(railyard::ParseNumber(ends.at(0)).value_or(0)),
          static_cast<Number>(railyard::ParseNumber(ends.at(1)).value_or(0))};
}

/// ns-3 has no type for a size, so the attribute's name or help must say that it is one.
bool CountsBytes(const TypeId::AttributeInformation& attribute) {
  const std::string help = railyard::ToLower(attribute.help);
  return attribute.name.ends_with("Bytes") || help.starts_with("bytes") ||
         help.find("in bytes") != std::string::npos || help.find("many bytes") != std::string::npos;
}

}  // namespace

AttributeKey::AttributeKey(TypeId::AttributeInformation attribute)
    : m_attribute(std::move(attribute)) {
  for (const char letter : m_attribute.name) {
    if (!m_key.empty() && std::isupper(static_cast<unsigned char>(letter)) != 0) m_key += '_';
    m_key += letter;
  }
  m_key = railyard::ToUpper(m_key);
}

std::vector<AttributeKey> AttributeKey::AllOf(TypeId type) {
  std::vector<AttributeKey> keys;
  for (; type.HasParent(); type = type.GetParent()) {
    for (std::size_t i = 0; i < type.GetAttributeN(); ++i) {
      if ((type.GetAttribute(i).flags & TypeId::ATTR_CONSTRUCT) != 0)
        keys.emplace_back(type.GetAttribute(i));
    }
  }
  return keys;
}

void AttributeKey::Declare(railyard::Settings& settings) const {
  settings.Declare({m_key, DefaultText(), m_attribute.help});
}

Ptr<AttributeValue> AttributeKey::Read(railyard::Settings& settings) const {
  return settings.Read(m_key, [&](railyard::Fields& value) {
    const std::string text(value.Peek());
    Ptr<AttributeValue> checked = m_attribute.checker->CreateValidValue(*Parse(value));
    if (!checked) {
      const bool isTime = InitialAs<TimeValue>(m_attribute) != nullptr;
      value.Fail(fmt::format("{} is {}, expected {}", m_key, railyard::Quoted(text),
                             isTime ? "a time from a nanosecond to an hour"
                                    : m_attribute.checker->GetUnderlyingTypeInformation()));
    }
    return checked;
  });
}

std::string AttributeKey::DefaultText() const {
  if (const auto* flag = InitialAs<BooleanValue>(m_attribute)) return flag->Get() ? "1" : "0";
  if (const auto* number = InitialAs<DoubleValue>(m_attribute))
    return fmt::format("{}", number->Get());
  if (const auto* rate = InitialAs<DataRateValue>(m_attribute)) {
    return fmt::format("{}Mb/s", static_cast<double>(rate->Get().GetBitRate()) / 1e6);
  }
  if (const auto* time = InitialAs<TimeValue>(m_attribute)) {
    return fmt::format("{}", static_cast<double>(time->Get().GetNanoSeconds()) / 1e3);
  }
  return m_attribute.initialValue->SerializeToString(m_attribute.checker);
}

Ptr<AttributeValue> AttributeKey::Parse(railyard::Fields& value) const {
  const AttributeChecker& checker = *m_attribute.checker;
  if (InitialAs<BooleanValue>(m_attribute) != nullptr)
    return Create<BooleanValue>(value.Flag(m_key));
  if (InitialAs<UintegerValue>(m_attribute) != nullptr) {
    const auto [least, most] = RangeOf<std::uint64_t>(checker);
    return Create<UintegerValue>(CountsBytes(m_attribute) ? value.ByteCount(m_key, least, most)
                                                          : value.Count(m_key, least, most));
  }
  if (InitialAs<DoubleValue>(m_attribute) != nullptr) {
    const auto [least, most] = RangeOf<double>(checker);
    return Create<DoubleValue>(value.Ratio(m_key, least, most));
  }
  if (InitialAs<DataRateValue>(m_attribute) != nullptr) {
    return Create<DataRateValue>(DataRate(value.RateBps(m_key, 0)));
  }
  if (InitialAs<TimeValue>(m_attribute) != nullptr) {
    const railyard::Picoseconds time =
        value.Duration(m_key, railyard::kMicrosecond, 3600 * railyard::kSecond);
    return Create<TimeValue>(PicoSeconds(static_cast<std::uint64_t>(time)));
  }
  if (checker.GetValueTypeName().starts_with("ns3::EnumValue")) {
    const auto choices = railyard::Split(checker.GetUnderlyingTypeInformation(), '|');
    return Create<StringValue>(choices[value.Choice(m_key, choices)]);
  }
  return Create<StringValue>(value.Word(m_key));
}

}  // namespace ns3::fabric
