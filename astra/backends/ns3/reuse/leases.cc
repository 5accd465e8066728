#include "astra/backends/ns3/reuse/leases.h"

#include <algorithm>
#include <utility>

namespace railyard::reuse {

Leases::Leases(const ns3::fabric::Network& live, const Resources& resources)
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

bool Leases::AreFree(std::span<const Resource> resources) {
  const auto isInUse = [&](Resource resource) {
    return std::ranges::any_of(m_claims.On(resource),
                               [](const auto& seat) { return seat.GetOwner().performers > 0; });
  };
  // The widest resources come last, and are the quickest to refuse.
  if (std::any_of(resources.rbegin(), resources.rend(), isInUse)) return false;
  bool hasSearchedSwitches = false;
  for (const Resource resource : resources) {
    while (!m_claims.On(resource).empty()) {
      Lease& lease = m_claims.On(resource).back().GetOwner();
      const ns3::fabric::Footprint& reach = lease.reach;
      if (!std::all_of(reach.ports.begin(), reach.ports.end(),
                       [&](ns3::fabric::PortId port) { return IsAtRest(m_live, port); }))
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
