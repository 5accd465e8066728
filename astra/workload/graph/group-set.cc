#include "astra/workload/graph/group-set.h"

#include <utility>

namespace railyard {

GroupSet GroupSet::Strided(std::string name, std::uint32_t ranks, std::uint32_t size,
                           std::uint32_t stride) {
  GroupSet set;
  set.m_name = std::move(name);
  set.m_ranks = ranks;
  set.m_size = size;
  set.m_stride = stride;
  return set;
}

GroupSet GroupSet::Listed(std::string name, std::vector<std::vector<std::uint32_t>> groups) {
  GroupSet set;
  set.m_name = std::move(name);
  set.m_listed = std::move(groups);
  for (std::uint32_t group = 0; group < set.m_listed.size(); ++group) {
    std::uint32_t place = 0;
    for (const std::uint32_t rank : set.m_listed[group]) set.m_memberships[rank] = {group, place++};
    set.m_ranks += place;
  }
  return set;
}

std::uint32_t GroupSet::GroupCount() const {
  return IsStrided() ? m_ranks / m_size : static_cast<std::uint32_t>(m_listed.size());
}

std::vector<std::uint32_t> GroupSet::Members(std::uint32_t group) const {
  if (!IsStrided()) return m_listed[group];
  const std::uint32_t first = group / m_stride * m_stride * m_size + group % m_stride;
  std::vector<std::uint32_t> members(m_size);
  for (std::uint32_t place = 0; place < m_size; ++place) members[place] = first + place * m_stride;
  return members;
}

Membership GroupSet::Find(std::uint32_t rank) const {
  if (!IsStrided()) return m_memberships.at(rank);
  return {.group = rank / (m_stride * m_size) * m_stride + rank % m_stride,
          .place = rank / m_stride % m_size};
}

}  // namespace railyard
