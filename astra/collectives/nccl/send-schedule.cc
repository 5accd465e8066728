#include "astra/collectives/nccl/send-schedule.h"

#include <bit>
#include <numeric>

#include "astra/collectives/nccl/communicator.h"

namespace railyard {

SendSchedule::SendSchedule(const GroupLayout& layout)
    : m_teamSize(layout.Servers() > 1 ? kSendsOnAChannel : layout.Size()),
      m_indices(layout.Size()) {
  for (std::uint32_t server = 0; server < layout.Servers(); ++server) {
    m_teamSize = std::gcd(m_teamSize, static_cast<std::uint32_t>(layout.MembersOn(server).size()));
    for (const std::uint32_t member : layout.MembersOn(server)) {
      m_indices[member] = static_cast<std::uint32_t>(m_members.size());
      m_members.push_back(member);
    }
  }
  // The triangular numbers reach every residue of a power of two.
  const std::uint32_t teams = layout.Size() / m_teamSize;
  const std::uint32_t modulus = std::bit_ceil(teams);
  std::uint32_t distance = 0;
  for (std::uint32_t step = 1; step <= modulus; ++step) {
    if (distance < teams) m_teamDistances.push_back(distance);
    distance = (distance + step) % modulus;
  }
}

std::uint32_t SendSchedule::ReceiverOf(std::uint32_t member, std::uint32_t round) const {
  const std::uint32_t index = m_indices[member];
  const std::size_t team =
      (index / m_teamSize + m_teamDistances[round / m_teamSize]) % m_teamDistances.size();
  return m_members[team * m_teamSize + (index + round) % m_teamSize];
}

}  // namespace railyard
