#pragma once

#include <cstdint>
#include <vector>

#include "astra/collectives/group-layout.h"

namespace railyard {

/// The order in which NCCL takes a rank's peers. The ranks form teams of up to eight on a server. A
/// rank visits the teams 0, 1, 3, 6, 10 ... ahead of its own, and in each the ranks from its own
/// position on, so no two ranks have the same receiver in a round.
class SendSchedule {
 public:
  explicit SendSchedule(const GroupLayout& layout);

  std::uint32_t TeamSize() const { return m_teamSize; }
  /// There is a round for each member. In round 0 it is its own receiver.
  std::uint32_t ReceiverOf(std::uint32_t member, std::uint32_t round) const;

 private:
  std::uint32_t m_teamSize;
  /// Server by server.
  std::vector<std::uint32_t> m_members;
  /// By member, its index in those.
  std::vector<std::uint32_t> m_indices;
  std::vector<std::uint32_t> m_teamDistances;
};

}  // namespace railyard
