#include "astra/collectives/group-layout.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace railyard {

GroupLayout::GroupLayout(const std::vector<std::uint32_t>& serverOfMember, std::uint32_t nvSwitches)
    : GroupLayout(serverOfMember, nvSwitches, Links()) {}

GroupLayout::GroupLayout(const std::vector<std::uint32_t>& serverOfMember, std::uint32_t nvSwitches,
                         Links links)
    : m_positions(serverOfMember.size()),
      m_nvSwitches(nvSwitches),
      m_fewestOnAServer(Size()),
      m_fewestNicsOnAServer(Size()),
      m_links(std::move(links)) {
  std::map<std::uint32_t, std::vector<std::uint32_t>> membersByServer;
  for (std::uint32_t member = 0; member < Size(); ++member) {
    membersByServer[serverOfMember[member]].push_back(member);
  }
  for (auto& [server, members] : membersByServer) {
    if (!m_links.ports.empty()) {
      std::stable_sort(members.begin(), members.end(), [&](std::uint32_t a, std::uint32_t b) {
        return std::tuple(!HasNic(a), HostOf(a), RailOf(a)) <
               std::tuple(!HasNic(b), HostOf(b), RailOf(b));
      });
    }
    const auto nics = std::count_if(members.begin(), members.end(),
                                    [&](std::uint32_t member) { return HasNic(member); });
    m_fewestNicsOnAServer = std::min(m_fewestNicsOnAServer, static_cast<std::uint32_t>(nics));
    std::uint32_t count = 0;
    for (const std::uint32_t member : members) m_positions[member] = {Servers(), count++};
    m_fewestOnAServer = std::min(m_fewestOnAServer, count);
    m_servers.push_back(std::move(members));
  }
}

std::uint32_t GroupLayout::NextOnRing(std::uint32_t member, std::uint32_t channel) const {
  const auto [server, localIndex] = m_positions[member];
  const std::size_t next = localIndex + 1 == m_servers[server].size() ? 0 : localIndex + 1;
  if (next != channel) return m_servers[server][next];
  return m_servers[server + 1 == Servers() ? 0 : server + 1][channel];
}

std::uint32_t GroupLayout::PreviousOnRing(std::uint32_t member, std::uint32_t channel) const {
  const auto [server, localIndex] = m_positions[member];
  const std::vector<std::uint32_t>& members =
      m_servers[localIndex == channel ? (server + Servers() - 1) % Servers() : server];
  return localIndex == 0 ? members.back() : members[localIndex - 1];
}

bool GroupLayout::operator<(const GroupLayout& other) const {
  return std::tie(m_nvSwitches, m_servers, m_links) <
         std::tie(other.m_nvSwitches, other.m_servers, other.m_links);
}

}  // namespace railyard
