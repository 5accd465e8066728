#include "astra/collectives/nccl/rail-rings.h"

#include <numeric>

namespace railyard {

RailRings::RailRings(const NcclCommunicator& comm)
    : m_layout(comm.layout),
      m_entrances(comm.entrances),
      m_alternates(comm.setup.options.crossNic &&
                   m_layout.FewestNicsOnAServer() == m_layout.FewestOnAServer()) {
  if (comm.SpansServers() || m_layout.NvSwitches() > 0) return;
  for (std::uint32_t stride = 1; stride < m_layout.Size(); ++stride) {
    if (std::gcd(stride, m_layout.Size()) == 1) m_meshStrides.push_back(stride);
  }
}

std::uint32_t RailRings::Step(std::uint32_t member, std::uint32_t channel, bool forwards) const {
  const std::uint32_t server = m_layout.ServerOf(member);
  const std::vector<std::uint32_t>& members = m_layout.MembersOn(server);
  const auto size = static_cast<std::uint32_t>(members.size());
  const std::uint32_t stride =
      m_meshStrides.empty() ? 1 : m_meshStrides[channel % m_meshStrides.size()];
  const bool ascends = Ascends(server, forwards);
  const std::uint32_t next =
      (m_layout.LocalIndexOf(member) + (ascends ? stride : size - stride)) % size;
  if (next != FirstOn(server, channel, ascends)) return members[next];
  const std::uint32_t servers = m_layout.Servers();
  const std::uint32_t other = (server + (forwards ? 1 : servers - 1)) % servers;
  return m_layout.MembersOn(other)[FirstOn(other, channel, Ascends(other, forwards))];
}

std::uint32_t RailRings::NicOwnerOf(std::uint32_t member, std::uint32_t channel) const {
  if (m_alternates) return member;
  const std::uint32_t server = m_layout.ServerOf(member);
  return m_layout.MembersOn(server)[FirstOn(server, channel, Ascends(server, true))];
}

bool RailRings::Ascends(std::uint32_t server, bool forwards) const {
  return (m_alternates && server % 2 == 1) == forwards;
}

std::uint32_t RailRings::FirstOn(std::uint32_t server, std::uint32_t channel, bool ascends) const {
  return (channel % m_entrances + (ascends ? 1 : 0)) %
         static_cast<std::uint32_t>(m_layout.MembersOn(server).size());
}

}  // namespace railyard
