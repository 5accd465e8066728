#include "division.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

namespace ns3::fabric {
namespace {

/// Sets of nodes that stay together. Each is named by its lowest node.
class NodeSets {
 public:
  explicit NodeSets(std::uint32_t nodes) : m_parents(nodes) {
    std::iota(m_parents.begin(), m_parents.end(), 0);
  }

  NodeId Find(NodeId node) {
    while (m_parents[node] != node) node = m_parents[node] = m_parents[m_parents[node]];
    return node;
  }

  template <typename Predicate>
  void JoinAcross(const Network& net, Predicate holdsTogether) {
    for (const Port& port : net.ports) {
      if (!holdsTogether(port)) continue;
      const NodeId a = Find(net.graph.NodeOf(port.id));
      const NodeId b = Find(net.graph.NodeOf(port.peer->id));
      m_parents[std::max(a, b)] = std::min(a, b);
    }
  }

  /// For each set, at its name, whether it has a host.
  std::vector<bool> WithHosts(const Graph& graph) {
    std::vector<bool> hasHost(graph.NodeCount());
    for (NodeId node = 0; node < graph.NodeCount(); ++node) {
      if (graph.IsHost(node)) hasHost[Find(node)] = true;
    }
    return hasHost;
  }

 private:
  std::vector<NodeId> m_parents;
};

/// Racks or rail groups if there are enough to balance, since fewer frames then cross. Otherwise
/// servers.
NodeSets FindUnits(const Network& net, std::uint32_t partitions) {
  constexpr std::uint32_t kLeastRacksOfAPartition = 8;
  const auto kindAt = [&](const Port& port) { return net.graph.KindOf(net.graph.NodeOf(port.id)); };
  NodeSets servers(net.graph.NodeCount());
  servers.JoinAcross(net, [&](const Port& port) {
    return port.isNativeNvlink || port.delay < kShortestWindow ||
           kindAt(port) == FabricNodeKind::NvSwitch;
  });
  NodeSets racks = servers;
  racks.JoinAcross(net, [&](const Port& port) { return kindAt(port) == FabricNodeKind::Host; });
  const std::vector<bool> hasHost = racks.WithHosts(net.graph);
  const auto count = std::count(hasHost.begin(), hasHost.end(), true);
  return count >= kLeastRacksOfAPartition * partitions ? racks : servers;
}

/// The sum of the digits, as in the Thue-Morse sequence. Unlike dealing in turn, it also spreads a
/// job that takes every second or fourth server.
PartitionId Deal(std::uint32_t index, std::uint32_t partitions) {
  std::uint32_t sum = 0;
  for (; index > 0; index /= partitions) sum += index % partitions;
  return static_cast<PartitionId>(sum % partitions);
}

}  // namespace

Division Divide(const Network& net, std::uint32_t most) {
  most = std::clamp<std::uint32_t>(most, 2, std::numeric_limits<PartitionId>::max());
  NodeSets units = FindUnits(net, most);
  const std::vector<bool> hasHost = units.WithHosts(net.graph);
  Division division{.partitionOfNode = std::vector<PartitionId>(net.graph.NodeCount())};
  // Units with hosts and without are dealt separately, so that each tier is shared equally.
  std::array<std::uint32_t, 2> dealt{};
  for (NodeId node = 0; node < net.graph.NodeCount(); ++node) {
    const NodeId unit = units.Find(node);
    const PartitionId partition =
        unit == node ? Deal(dealt[hasHost[node] ? 1 : 0]++, most) : division.partitionOfNode[unit];
    division.partitionOfNode[node] = partition;
    division.partitions = std::max(division.partitions, partition + 1U);
  }
  for (const Port& port : net.ports) {
    if (division.Cuts(net.graph, port.id))
      division.cutDelay = std::min(division.cutDelay, port.delay);
  }
  return division;
}

}  // namespace ns3::fabric
