#include "astra/workload/traces/pytorch-records.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

namespace railyard {

void ReadElementType(const JsonValue& type, TraceEntry& entry, TraceBuilder& builder) {
  const std::optional<DataType> known = TensorTypeNamed(type.Text());
  if (!known) type.Reject("dtype", "an element type such as float32, bfloat16 or int8");
  entry.elementBytes = static_cast<std::uint8_t>(known->bytes);
  entry.type = builder.Text(known->name);
}

void ReadGroupList(const JsonValue& list, RankTrace& trace, TraceBuilder& builder) {
  for (const JsonValue item : list) {
    if (!item["pg_name"].Exists()) continue;
    const std::uint32_t group = builder.Group(item["pg_name"].Text());
    const std::vector<std::uint64_t> ranks = item["ranks"].Counts("ranks", kMostTraceRanks);
    builder.SetMembers(group, ranks, item.Where());
    trace.groups[group].needsMembers = false;
    const JsonValue size = item["group_size"].Or(item["pg_size"]);
    if (ranks.empty() && size.Exists()) {
      trace.groups[group].size =
          static_cast<std::uint32_t>(size.Count(size.Key(), kMostTraceRanks));
      trace.worldSize = std::max(trace.worldSize, trace.groups[group].size);
    }
  }
}

void ReadStridedGroup(std::uint32_t group, const JsonValue& size, const JsonValue& first,
                      const JsonValue& stride, RankTrace& trace, TraceBuilder& builder) {
  if (!size.Exists() || !trace.groups[group].members.empty()) return;
  const std::uint64_t count = size.Count("the group's size", kMostTraceRanks);
  trace.groups[group].size = static_cast<std::uint32_t>(count);
  // Members that are not evenly spaced have a stride of -1.
  if (first.Integer().value_or(-1) < 0 || (count > 1 && stride.Integer().value_or(-1) < 1)) return;
  const std::uint64_t start = first.Count("the group's first rank", kMostTraceRanks);
  const std::uint64_t step = count > 1 ? stride.Count("the group's stride", kMostTraceRanks) : 0;
  std::vector<std::uint64_t> ranks(count);
  for (std::uint64_t place = 0; place < count; ++place) ranks[place] = start + place * step;
  builder.SetMembers(group, ranks, size.Where());
}

LibraryGroups::LibraryGroups(RankTrace& trace, TraceBuilder& builder)
    : m_trace(trace), m_builder(builder), m_listsGroups(trace.groups.size() > 1) {
  for (const TraceGroup& group : trace.groups) {
    if (group.size > 1 && std::ranges::count(group.members, trace.rank.value_or(0)) > 0) {
      m_own.emplace(group.members.begin(), group.members.end());
    }
  }
}

std::optional<std::uint32_t> LibraryGroups::Find(std::string_view library, std::uint32_t ranks) {
  const auto [found, isNew] = m_found.try_emplace({std::string(library), ranks});
  if (!isNew) return found->second;
  const std::vector<std::uint64_t> members = MembersOf(ranks);
  if (members.empty()) return std::nullopt;
  const std::uint32_t group = m_builder.Group(fmt::format("{} x{}", library, members.size()));
  m_builder.SetMembers(group, members, {m_trace.source});
  return found->second = group;
}

std::vector<std::uint64_t> LibraryGroups::MembersOf(std::uint32_t ranks) const {
  constexpr std::uint32_t kGpusOfAServer = 8;
  const std::uint32_t world = m_trace.worldSize;
  std::vector<std::vector<std::uint64_t>> fitting;
  for (const std::vector<std::uint64_t>& members : m_own) {
    if (ranks == 0 ? members.size() != world : members.size() == ranks) fitting.push_back(members);
  }
  if (ranks > 0 && fitting.size() == 1) return fitting.front();
  // With no size given, only a job that has no smaller group leaves no doubt.
  if (ranks == 0 && fitting.empty() && (m_listsGroups || world <= kGpusOfAServer)) ranks = world;
  if (ranks < 2 || ranks > kMostTraceRanks || world % ranks != 0) return {};
  // These kernels reach their peers over NVLink, so those are neighbours.
  std::vector<std::uint64_t> neighbours(ranks);
  std::iota(neighbours.begin(), neighbours.end(), m_trace.rank.value_or(0) / ranks * ranks);
  return neighbours;
}

}  // namespace railyard
