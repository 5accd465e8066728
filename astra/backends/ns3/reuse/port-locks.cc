#include "astra/backends/ns3/reuse/port-locks.h"

#include <algorithm>
#include <utility>

namespace railyard::reuse {

PortLocks::PortLocks(const ns3::fabric::Network& live, const Resources& resources)
    : m_live(live), m_claims(resources.Count()), m_anywhere{.reach = {.mayUseAnyLink = true}} {
  m_anywhere.resources = resources.DisturbedBy(m_anywhere.reach);
}

void PortLocks::Acquire(PortLock& lock) {
  ++lock.users;
  if (!lock.claim.IsMade()) m_claims.Make(lock.claim, lock, lock.resources);
}

void PortLocks::Revoke(PortLock& lock) {
  if (!lock.claim.IsMade()) return;
  m_claims.Drop(lock.claim);
  Acquire(m_anywhere);
  m_anywhere.users += std::exchange(lock.users, 0) - 1;
}

bool PortLocks::AreFree(std::span<const Resource> resources) {
  const auto isInUse = [&](Resource resource) {
    return std::ranges::any_of(m_claims.On(resource),
                               [](const auto& holder) { return holder.GetOwner().users > 0; });
  };
  // The widest resources come last, and are the quickest to refuse.
  if (std::any_of(resources.rbegin(), resources.rend(), isInUse)) return false;
  bool hasSearchedSwitches = false;
  for (const Resource resource : resources) {
    while (!m_claims.On(resource).empty()) {
      PortLock& lock = m_claims.On(resource).back().GetOwner();
      const ns3::fabric::Footprint& reach = lock.reach;
      if (!std::all_of(reach.ports.begin(), reach.ports.end(),
                       [&](ns3::fabric::PortId port) { return IsAtRest(m_live, port); }))
        return false;
      const bool mustSearch = reach.mayUseAnyLink ||
                              (reach.mayUseAnySwitch && !std::exchange(hasSearchedSwitches, true));
      if (mustSearch && !IsAllAtRest(reach.mayUseAnyLink)) return false;
      m_claims.Drop(lock.claim);
    }
  }
  return true;
}

bool PortLocks::IsAllAtRest(bool alsoOffSwitches) {
  const ns3::fabric::Graph& graph = GraphOf(m_live);
  const auto isOnSwitch = [&](ns3::fabric::PortId port) {
    return graph.KindOf(graph.NodeOf(port)) == ns3::FabricNodeKind::Switch;
  };
  const std::size_t count = graph.PortCount();
  for (std::size_t searched = 0; searched < count; ++searched) {
    const bool counts =
        alsoOffSwitches || isOnSwitch(m_lastBusy) || isOnSwitch(graph.PeerOf(m_lastBusy));
    if (counts && !IsAtRest(m_live, m_lastBusy)) return false;
    m_lastBusy = static_cast<ns3::fabric::PortId>((m_lastBusy + 1) % count);
  }
  return true;
}

}  // namespace railyard::reuse
