#pragma once

#include <cstdint>

#include "astra/collectives/nccl/communicator.h"

namespace railyard {

/// NCCL's rings. Each enters a server once, visits its members and leaves from the neighbour of the
/// one it entered at. Every other server is walked backwards, so that a hop between two servers
/// joins GPUs of one rail, except the one that closes an odd number of them. Where rings do not
/// alternate so, each leaves by the NIC that it entered by.
class RailRings {
 public:
  explicit RailRings(const NcclCommunicator& comm);

  std::uint32_t Next(std::uint32_t member, std::uint32_t channel) const {
    return Step(member, channel, true);
  }
  std::uint32_t Previous(std::uint32_t member, std::uint32_t channel) const {
    return Step(member, channel, false);
  }
  /// Where the ring leaves its server at `member`: the one whose NIC the search has given it.
  std::uint32_t NicOwnerOf(std::uint32_t member, std::uint32_t channel) const;

 private:
  std::uint32_t Step(std::uint32_t member, std::uint32_t channel, bool forwards) const;
  /// Whether walking the ring `forwards` goes up the server's local indices.
  bool Ascends(std::uint32_t server, bool forwards) const;
  /// The local index at which a walk in that direction begins.
  std::uint32_t FirstOn(std::uint32_t server, std::uint32_t channel, bool ascends) const;

  const GroupLayout& m_layout;
  std::uint32_t m_entrances;
  bool m_alternates;
  /// Where GPUs are linked to each other directly: the strides that visit them all, which the
  /// channels take in turn so as to use different links.
  std::vector<std::uint32_t> m_meshStrides;
};

}  // namespace railyard
