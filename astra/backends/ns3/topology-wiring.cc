#include "astra/backends/ns3/topology-wiring.h"

#include <algorithm>

#include "ns3/fabric-topology.h"

namespace railyard {

std::vector<std::uint32_t> NodesInWiringOrder(const ns3::FabricTopology& topology) {
  using Kind = ns3::FabricNodeKind;
  std::vector<std::uint32_t> nodes;
  for (const Kind kind : {Kind::Host, Kind::NvSwitch, Kind::Switch}) {
    for (const std::uint32_t node : topology.NodesOfKind(kind)) nodes.push_back(node);
  }
  return nodes;
}

Wiring WiringOf(const ns3::FabricTopology& topology) {
  const auto count = [&](ns3::FabricNodeKind kind) {
    return static_cast<std::uint32_t>(topology.NodesOfKind(kind).size());
  };
  const std::uint32_t ranks = count(ns3::FabricNodeKind::Host);
  Wiring wiring{.cluster = {.ranks = ranks,
                            .gpusPerServer = topology.gpusPerServer,
                            .gpuType = topology.gpuType},
                .endpoints = ranks + count(ns3::FabricNodeKind::NvSwitch)};
  std::vector<std::uint32_t> renumbered(topology.nodes.size());
  for (const std::uint32_t node : NodesInWiringOrder(topology)) renumbered[node] = wiring.nodes++;

  for (const ns3::FabricLink& link : topology.links) {
    const auto [a, b] = std::minmax(renumbered[link.a], renumbered[link.b]);
    wiring.links.push_back({a, b, link.rateBps, link.delayPs});
  }
  wiring.DescribeRanks();
  return wiring;
}

TopologyRecord RecordOfTopology(const ns3::FabricTopology& topology) {
  TopologyRecord record{.gpusPerServer = topology.gpusPerServer};
  for (const ns3::FabricNodeKind kind : topology.nodes) {
    record.nodes.push_back(static_cast<TopologyRecord::Node>(kind));
  }
  for (const ns3::FabricLink& link : topology.links) {
    record.links.push_back({link.a, link.b, link.rateBps});
  }
  return record;
}

}  // namespace railyard
