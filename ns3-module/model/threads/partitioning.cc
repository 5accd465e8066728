#include "partitioning.h"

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

FabricNodeKind KindAt(const Network& net, const Port& port) {
  return net.graph.KindOf(net.graph.NodeOf(port.id));
}

/// Racks or rail groups if there are enough to balance, since fewer frames then cross. Otherwise
/// servers.
NodeSets FindUnits(const Network& net, std::uint32_t partitions) {
  constexpr std::uint32_t kLeastRacksOfAPartition = 8;
  NodeSets servers(net.graph.NodeCount());
  servers.JoinAcross(net, [&](const Port& port) {
    return port.isNativeNvlink || port.delay < kShortestWindow ||
           KindAt(net, port) == FabricNodeKind::NvSwitch;
  });
  NodeSets racks = servers;
  racks.JoinAcross(net,
                   [&](const Port& port) { return KindAt(net, port) == FabricNodeKind::Host; });
  const std::vector<bool> hasHost = racks.WithHosts(net.graph);
  const auto count = std::count(hasHost.begin(), hasHost.end(), true);
  return count >= kLeastRacksOfAPartition * partitions ? racks : servers;
}

/// The sum of the digits, as in the Thue-Morse sequence. Unlike round-robin, it also spreads a
/// job that takes every second or fourth server.
PartitionId PartitionOfUnit(std::uint32_t index, std::uint32_t partitions) {
  std::uint32_t sum = 0;
  for (; index > 0; index /= partitions) sum += index % partitions;
  return static_cast<PartitionId>(sum % partitions);
}

Partitioning AssignUnits(const Network& net, NodeSets& units, std::uint32_t most) {
  const std::vector<bool> hasHost = units.WithHosts(net.graph);
  Partitioning partitioning{.partitionOfNode = std::vector<PartitionId>(net.graph.NodeCount())};
  // Units with hosts and without are assigned separately, so that each tier is shared equally.
  std::array<std::uint32_t, 2> assigned{};
  for (NodeId node = 0; node < net.graph.NodeCount(); ++node) {
    const NodeId unit = units.Find(node);
    const PartitionId partition = unit == node
                                      ? PartitionOfUnit(assigned[hasHost[node] ? 1 : 0]++, most)
                                      : partitioning.partitionOfNode[unit];
    partitioning.partitionOfNode[node] = partition;
    partitioning.partitions = std::max(partitioning.partitions, partition + 1U);
  }
  return partitioning;
}

template <typename Predicate>
Picoseconds LeastCutDelay(const Network& net, const Partitioning& partitioning, Predicate isUsed) {
  Picoseconds least = kFabricNever;
  for (const Port& port : net.ports) {
    if (partitioning.Cuts(net.graph, port.id) && isUsed(port)) least = std::min(least, port.delay);
  }
  return least;
}

bool Joins(const Network& net, const Port& port, FabricNodeKind near, FabricNodeKind far) {
  return KindAt(net, port) == near && KindAt(net, *port.peer) == far;
}

}  // namespace

Partitioning PartitionByServers(const Network& net, std::uint32_t most) {
  most = std::clamp<std::uint32_t>(most, 2, std::numeric_limits<PartitionId>::max());
  NodeSets units = FindUnits(net, most);
  Partitioning partitioning = AssignUnits(net, units, most);
  partitioning.cutDelay = LeastCutDelay(net, partitioning, [](const Port&) { return true; });
  return partitioning;
}

std::optional<Partitioning> PartitionByRails(const Network& net, const Partitioning& byServers,
                                             std::uint32_t most) {
  using enum FabricNodeKind;
  const auto isOfNic = [&](const Port& port) { return Joins(net, port, Host, Switch); };
  const auto isOnRails = [&](const Port& port) { return KindAt(net, port) == Switch; };
  const auto isCutNic = [&](const Port& port) {
    return isOfNic(port) && byServers.Cuts(net.graph, port.id);
  };
  const auto leavesRails = [&](const Port& port) { return Joins(net, port, Switch, NvSwitch); };
  if (std::ranges::none_of(net.ports, isCutNic) || std::ranges::any_of(net.ports, leavesRails))
    return std::nullopt;

  NodeSets rails(net.graph.NodeCount());
  rails.JoinAcross(net, [&](const Port& port) {
    return isOfNic(port) || (isOnRails(port) && port.delay < kShortestWindow);
  });
  Partitioning partitioning = AssignUnits(net, rails, most);
  if (partitioning.partitions < byServers.partitions) return std::nullopt;
  partitioning.cutDelay = LeastCutDelay(net, partitioning, isOnRails);
  return partitioning;
}

bool KeepsToRails(Network& net, const FabricFlow& flow) {
  const auto ports = net.routing.NextPorts(flow.source, flow.destination);
  return !ports.empty() && std::ranges::all_of(ports, [&](PortId port) {
    return Joins(net, net.ports[port], FabricNodeKind::Host, FabricNodeKind::Switch);
  });
}

bool KeepsToALeaf(Network& net, const FabricFlow& flow) {
  const auto ports = net.routing.NextPorts(flow.source, flow.destination);
  const std::vector<PortId> uplinks(ports.begin(), ports.end());
  return std::ranges::all_of(uplinks, [&](PortId uplink) {
    const auto onward = net.routing.NextPorts(net.graph.NeighbourOf(uplink), flow.destination);
    return !onward.empty() && net.graph.NeighbourOf(onward.front()) == flow.destination;
  });
}

bool AllKeepToLeaves(Network& net) {
  bool keepToLeaves = true;
  net.queuePairs.ForEach([&](const QueuePair& qp) {
    if (keepToLeaves && qp.references > 0) keepToLeaves = KeepsToALeaf(net, qp.flow);
  });
  return keepToLeaves;
}

bool SuitsTraffic(Network& net, const Partitioning& byRails) {
  // Frames that cross cost more than this much imbalance does.
  constexpr double kMostOfAFairShare = 1.25;
  // After a fault, a flow may be on a detour that routing no longer knows.
  bool areOnRails = net.state.reroutings == 0 && !net.graph.HasLinksDown();
  std::vector<double> senders(byRails.partitions);
  net.queuePairs.ForEach([&](const QueuePair& qp) {
    if (!areOnRails || qp.references == 0) return;
    areOnRails = KeepsToRails(net, qp.flow);
    ++senders[byRails.partitionOfNode[qp.flow.source]];
  });
  const double fairShare = std::reduce(senders.begin(), senders.end()) / byRails.partitions;
  return areOnRails && std::ranges::max(senders) <= kMostOfAFairShare * fairShare;
}

}  // namespace ns3::fabric
