#pragma once

#include <cstdint>
#include <vector>

#include "ns3/fabric-topology.h"

#include "astra/system/network-api.h"

namespace railyard {

/// A cluster and its links. Its nodes are numbered as the cluster's endpoints.
struct Wiring {
  Cluster cluster;
  /// The ranks and the NVSwitches.
  std::uint32_t endpoints = 0;
  std::uint32_t nodes = 0;
  std::vector<ns3::FabricLink> links;

  bool IsRank(std::uint32_t node) const { return node < cluster.ranks; }
  bool IsNvSwitch(std::uint32_t node) const { return node >= cluster.ranks && node < endpoints; }

  /// Fills in what the cluster says of each rank's links.
  void DescribeRanks();
};

/// The topology's ids of a wiring's nodes: the GPUs, the NVSwitches, and then the switches.
std::vector<std::uint32_t> NodesInWiringOrder(const ns3::FabricTopology& topology);

Wiring WiringOf(const ns3::FabricTopology& topology);

}  // namespace railyard
