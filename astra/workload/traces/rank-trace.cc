#include "astra/workload/traces/rank-trace.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {

ListRange RankTrace::AddList(std::span<const std::uint64_t> values) {
  const ListRange range{static_cast<std::uint32_t>(lists.size()),
                        static_cast<std::uint32_t>(values.size())};
  lists.insert(lists.end(), values.begin(), values.end());
  return range;
}

Location RankTrace::Where(const TraceEntry& entry) const {
  if (positionsAreRecords) return {fmt::format("{}: record {}", source, entry.position)};
  return {source, entry.position};
}

std::uint32_t TraceBuilder::Text(std::string_view text) {
  constexpr std::size_t kMostRemembered = 1 << 16;  // some traces name every entry differently
  std::string key(text);
  if (const auto found = m_texts.find(key); found != m_texts.end()) return found->second;
  const auto offset = static_cast<std::uint32_t>(m_trace.texts.size());
  m_trace.texts.append(text).push_back('\0');
  if (m_texts.size() < kMostRemembered) m_texts.emplace(std::move(key), offset);
  return offset;
}

void TraceBuilder::SetUnsimulated(TraceEntry& entry, std::string_view source) {
  entry.isUnsimulated = true;
  entry.type = Text(source);
}

std::uint32_t TraceBuilder::Group(std::string_view name) {
  const auto [found, isNew] = m_groups.try_emplace(std::string(name), m_trace.groups.size());
  if (isNew) m_trace.groups.push_back({.name = std::string(name)});
  return found->second;
}

void TraceBuilder::SetMembers(std::uint32_t group, const std::vector<std::uint64_t>& ranks,
                              const Location& where) {
  TraceGroup& defined = m_trace.groups[group];
  if (!defined.members.empty() || ranks.empty()) return;
  // A first rank, a stride and a size define a million members in a few bytes.
  constexpr std::size_t kMostMembers = std::size_t{1} << 24;
  m_members += ranks.size();
  if (m_members > kMostMembers) {
    throw InputError(
        where, fmt::format("the groups have over {} members in all, expected fewer", kMostMembers));
  }
  std::vector<std::uint64_t> sorted = ranks;
  std::sort(sorted.begin(), sorted.end());
  if (sorted.back() >= kMostTraceRanks) {
    throw InputError(where, fmt::format("group {} has rank {}, expected one below {}",
                                        Quoted(defined.name), sorted.back(), kMostTraceRanks));
  }
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end()) {
    throw InputError(where, fmt::format("group {} has rank {} twice, expected each member once",
                                        Quoted(defined.name), *twice));
  }
  defined.members.assign(ranks.begin(), ranks.end());
  defined.size = static_cast<std::uint32_t>(ranks.size());
}

std::int64_t TraceBuilder::Bytes(const TraceEntry& entry, std::uint64_t elements) const {
  if (elements > kLargestTraceMessageBytes / entry.elementBytes) {
    throw InputError(m_trace.Where(entry),
                     fmt::format("{} has {} elements of {} bytes, expected at most 1 TiB",
                                 entry.operation->name, elements, entry.elementBytes));
  }
  return static_cast<std::int64_t>(elements * entry.elementBytes);
}

ListRange TraceBuilder::Split(const TraceEntry& entry, std::vector<std::uint64_t> rows,
                              std::int64_t totalBytes) {
  std::uint64_t sum = 0;
  for (std::uint64_t& count : rows) {
    count = static_cast<std::uint64_t>(Bytes(entry, count));
    sum += count;
  }
  const auto total = static_cast<std::uint64_t>(totalBytes);
  if (sum != 0 && total > sum && total % sum == 0) {
    for (std::uint64_t& count : rows) count *= total / sum;
  }
  return m_trace.AddList(rows);
}

}  // namespace railyard
