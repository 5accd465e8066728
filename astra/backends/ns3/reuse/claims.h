#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "ns3-module/api/reuse.h"

namespace railyard::reuse {

/// A link, a switch's buffer, all Ethernet switches, or the whole fabric.
using Resource = std::uint32_t;

/// Numbers the resources of a fabric.
class Resources {
 public:
  explicit Resources(const ns3::fabric::Graph& graph) : m_graph(graph) {}

  std::size_t Count() const { return std::size_t{Everything()} + 1; }
  bool IsLink(Resource resource) const { return resource < m_graph.PortCount(); }
  Resource BufferOf(ns3::fabric::NodeId node) const { return m_graph.PortCount() + node; }

  /// What traffic needs to itself, or to share only as episodes may. It includes the wider
  /// resources that hold those, so that it meets the claims of traffic with no fixed routes. Links
  /// come first.
  std::vector<Resource> NeededBy(const ns3::fabric::Footprint& footprint) const {
    std::vector<Resource> resources = Named(footprint);
    if (TouchesEthernet(footprint)) resources.push_back(AllSwitches());
    resources.push_back(Everything());
    return resources;
  }

  /// What traffic may disturb.
  std::vector<Resource> DisturbedBy(const ns3::fabric::Footprint& footprint) const {
    if (footprint.mayUseAnyLink) return {Everything()};
    std::vector<Resource> resources = Named(footprint);
    if (footprint.mayUseAnySwitch) resources.push_back(AllSwitches());
    return resources;
  }

 private:
  Resource AllSwitches() const { return m_graph.PortCount() + m_graph.NodeCount(); }
  Resource Everything() const { return AllSwitches() + 1; }

  std::vector<Resource> Named(const ns3::fabric::Footprint& footprint) const {
    std::vector<Resource> resources;
    for (const ns3::fabric::PortId port : footprint.ports) {
      if (port < m_graph.PeerOf(port)) resources.push_back(port);
    }
    for (const ns3::fabric::NodeId node : footprint.switches) resources.push_back(BufferOf(node));
    return resources;
  }

  bool TouchesEthernet(const ns3::fabric::Footprint& footprint) const {
    return std::any_of(footprint.ports.begin(), footprint.ports.end(),
                       [&](ns3::fabric::PortId port) {
                         return m_graph.KindOf(m_graph.NodeOf(port)) == ns3::FabricNodeKind::Switch;
                       });
  }

  const ns3::fabric::Graph& m_graph;
};

/// Who has a claim on each resource. Making or dropping a claim costs only its own length.
template <typename Owner>
class Claims {
 public:
  /// It must stay at its address while it is made.
  struct Claim {
    Owner* owner = nullptr;
    std::span<const Resource> resources;
    /// For each resource, this claim's index among its claims.
    std::vector<std::uint32_t> positions;

    bool IsMade() const { return owner != nullptr; }
  };
  struct Holder {
    Claim* claim = nullptr;
    std::uint32_t index = 0;

    Owner& GetOwner() const { return *claim->owner; }
  };

  explicit Claims(std::size_t resources) : m_holders(resources) {}

  const std::vector<Holder>& On(Resource resource) const { return m_holders[resource]; }

  /// `resources` must outlive the claim.
  void Make(Claim& claim, Owner& owner, std::span<const Resource> resources) {
    claim.owner = &owner;
    claim.resources = resources;
    claim.positions.clear();
    for (std::uint32_t index = 0; index < resources.size(); ++index) {
      std::vector<Holder>& holders = m_holders[resources[index]];
      claim.positions.push_back(static_cast<std::uint32_t>(holders.size()));
      holders.push_back({&claim, index});
    }
  }

  void Drop(Claim& claim) {
    if (!claim.IsMade()) return;
    for (std::size_t index = 0; index < claim.resources.size(); ++index) {
      std::vector<Holder>& holders = m_holders[claim.resources[index]];
      const Holder last = holders.back();
      last.claim->positions[last.index] = claim.positions[index];
      holders[claim.positions[index]] = last;
      holders.pop_back();
    }
    claim.owner = nullptr;
  }

 private:
  std::vector<std::vector<Holder>> m_holders;
};

}  // namespace railyard::reuse
