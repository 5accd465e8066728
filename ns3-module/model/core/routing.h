#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "graph.h"

namespace ns3::fabric {

/// Shortest paths on which only switches forward.
///
/// Without the hosts, the graph falls into islands: the Ethernet fabric, each plane of it, each
/// NVSwitch. Hosts that hang off the same switches of an island form a destination group and share
/// one table, which spans only that island and is built when first needed.
class Routing {
 public:
  using IslandId = std::uint32_t;
  static constexpr std::uint32_t kUnreachable = std::numeric_limits<std::uint32_t>::max();

  explicit Routing(const Graph& graph);

  /// The equal-cost ports from `at` towards `destination`, ascending; none if no switched path
  /// leads there. If any leads to an NVSwitch, only those do. Valid until the next call.
  std::span<const PortId> NextPorts(NodeId at, NodeId destination);
  /// The links on a shortest switched path between two hosts, or kUnreachable.
  std::uint32_t Hops(NodeId host, NodeId destination);

  const Graph& GetGraph() const { return *m_graph; }
  std::uint32_t IslandCount() const { return static_cast<std::uint32_t>(m_islands.size()); }
  IslandId IslandOf(NodeId switchNode) const { return m_places[switchNode].island; }
  const std::vector<NodeId>& HostsOf(IslandId island) const { return m_islands[island].hosts; }

 private:
  static constexpr std::uint32_t kUnknown = std::numeric_limits<std::uint32_t>::max();

  struct Island {
    std::uint32_t switchCount = 0;
    std::vector<NodeId> hosts;
  };
  struct Place {
    IslandId island = kUnknown;
    std::uint32_t index = 0;
  };
  struct Route {
    /// Links from this switch to the nearest of the group's.
    std::uint32_t distance = kUnreachable;
    std::uint32_t portSet = kUnknown;
  };
  struct Group {
    std::vector<NodeId> switches;
    /// By the index of a switch in the island.
    std::vector<Route> routes;
  };

  void FindIslands();
  void FindGroups();
  /// A switch that is a flow's end is a group of its own.
  void AddGroupOfSwitch(NodeId switchNode);
  /// The group of `host` in the island of `switchNode`, with its table; null if it has none.
  Group* GroupSeenFrom(NodeId switchNode, NodeId host);
  void MeasureDistances(Group& group);
  std::uint32_t HopsThrough(PortId port, NodeId destination);
  std::span<const PortId> PortsOfSwitch(NodeId at, NodeId destination);
  void PreferNvSwitches(std::vector<PortId>& ports) const;

  const Graph* m_graph;
  std::vector<Island> m_islands;
  std::vector<Place> m_places;
  std::vector<Group> m_groups;
  std::vector<std::vector<std::uint32_t>> m_groupsOfHost;
  /// Each distinct set of ports is stored once: a ToR's uplinks serve almost every group.
  std::map<std::vector<PortId>, std::uint32_t> m_portSetIds;
  std::vector<std::span<const PortId>> m_portSets;
  std::vector<PortId> m_scratch;
};

}  // namespace ns3::fabric
