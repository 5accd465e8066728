#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra/backends/ns3/reuse/claims.h"

namespace railyard::reuse {

/// The right of some collectives to send real packets within a footprint. It outlasts them until
/// their last packets are seen to be gone.
struct PortLock {
  ns3::fabric::Footprint reach;
  std::vector<Resource> resources;
  Claims<PortLock>::Claim claim;
  std::uint32_t users = 0;
};

/// Where in the fabric there may be real packets.
class PortLocks {
 public:
  PortLocks(const ns3::fabric::Network& live, const Resources& resources);

  void Acquire(PortLock& lock);
  static void Release(PortLock& lock) { --lock.users; }
  /// Forgets a lock whose footprint no longer holds, and lets its packets be anywhere.
  void Revoke(PortLock& lock);
  PortLock& Anywhere() { return m_anywhere; }

  bool AreFree(std::span<const Resource> resources);

 private:
  bool IsAllAtRest(bool alsoOffSwitches);

  const ns3::fabric::Network& m_live;
  Claims<PortLock> m_claims;
  PortLock m_anywhere;
  /// Where the last search of the whole fabric found packets, and the next is likely to.
  ns3::fabric::PortId m_lastBusy = 0;
};

}  // namespace railyard::reuse
