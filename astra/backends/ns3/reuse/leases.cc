#include "astra/backends/ns3/reuse/leases.h"

#include <algorithm>
#include <utility>

#include "ns3-module/model/reuse/imprint.h"

namespace railyard::reuse {

Leases::Leases(const ns3::fabric::Network& live, const ns3::fabric::Resources& resources)
    : m_live(live), m_claims(resources.Count()), m_anywhere{.reach = {.roamsAnywhere = true}} {
  m_anywhere.resources = resources.DisturbedBy(m_anywhere.reach);
}

void Leases::Take(Lease& lease) {
  ++lease.performers;
  if (!lease.claim.IsMade()) m_claims.Make(lease.claim, lease, lease.resources);
}

void Leases::Revoke(Lease& lease) {
  if (!lease.claim.IsMade()) return;
  m_claims.Drop(lease.claim);
  Take(m_anywhere);
  m_anywhere.performers += std::exchange(lease.performers, 0) - 1;
}

bool Leases::AreFree(std::span<const ns3::fabric::Resource> resources) {
  const auto isInUse = [&](ns3::fabric::Resource resource) {
    return std::ranges::any_of(m_claims.On(resource),
                               [](const auto& seat) { return seat.GetOwner().performers > 0; });
  };
  // The widest resources come last, and are the quickest to refuse.
  if (std::any_of(resources.rbegin(), resources.rend(), isInUse)) return false;
  bool hasSearchedSwitches = false;
  for (const ns3::fabric::Resource resource : resources) {
    while (!m_claims.On(resource).empty()) {
      Lease& lease = m_claims.On(resource).back().GetOwner();
      const ns3::fabric::Footprint& reach = lease.reach;
      if (!std::all_of(reach.ports.begin(), reach.ports.end(), [&](ns3::fabric::PortId port) {
            return IsAtRest(m_live, m_live.ports[port]);
          }))
        return false;
      const bool mustSearch =
          reach.roamsAnywhere || (reach.roamsSwitches && !std::exchange(hasSearchedSwitches, true));
      if (mustSearch && !IsAllAtRest(reach.roamsAnywhere)) return false;
      m_claims.Drop(lease.claim);
    }
  }
  return true;
}

bool Leases::IsAllAtRest(bool alsoOffSwitches) {
  const std::size_t count = m_live.ports.size();
  for (std::size_t searched = 0; searched < count; ++searched) {
    const ns3::fabric::Port& port = m_live.ports[m_lastBusy];
    const bool counts = alsoOffSwitches || port.isOnEthernetSwitch || port.peer->isOnEthernetSwitch;
    if (counts && !IsAtRest(m_live, port)) return false;
    m_lastBusy = static_cast<ns3::fabric::PortId>((m_lastBusy + 1) % count);
  }
  return true;
}

}  // namespace railyard::reuse
