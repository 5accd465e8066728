#include "routing.h"

#include <algorithm>
#include <set>

namespace ns3::fabric {

Routing::Routing(const Graph& graph)
    : m_graph(&graph), m_places(graph.NodeCount()), m_groupsOfHost(graph.NodeCount()) {
  FindIslands();
  FindGroups();
}

std::span<const PortId> Routing::NextPorts(NodeId at, NodeId destination) {
  m_scratch.clear();
  if (m_graph->KindOf(destination) == FabricNodeKind::Switch) AddGroupOfSwitch(destination);
  if (!m_graph->IsHost(at)) return PortsOfSwitch(at, destination);
  const std::uint32_t fewest = Hops(at, destination);
  if (fewest == kUnreachable) return {};
  for (PortId port = m_graph->FirstPort(at); port < m_graph->EndPort(at); ++port) {
    if (HopsThrough(port, destination) == fewest) m_scratch.push_back(port);
  }
  PreferNvSwitches(m_scratch);
  return m_scratch;
}

std::uint32_t Routing::Hops(NodeId host, NodeId destination) {
  std::uint32_t fewest = kUnreachable;
  for (PortId port = m_graph->FirstPort(host); port < m_graph->EndPort(host); ++port) {
    fewest = std::min(fewest, HopsThrough(port, destination));
  }
  return fewest;
}

void Routing::FindIslands() {
  for (NodeId first = 0; first < m_graph->NodeCount(); ++first) {
    if (m_graph->IsHost(first) || m_places[first].island != kUnknown) continue;
    const IslandId island = IslandCount();
    std::vector<NodeId> members{first};
    m_places[first] = {island, 0};
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (PortId port = m_graph->FirstPort(members[i]); port < m_graph->EndPort(members[i]);
           ++port) {
        const NodeId next = m_graph->NeighbourOf(port);
        if (m_graph->IsHost(next) || m_places[next].island != kUnknown) continue;
        m_places[next] = {island, static_cast<std::uint32_t>(members.size())};
        members.push_back(next);
      }
    }
    m_islands.push_back({static_cast<std::uint32_t>(members.size()), {}});
  }
}

void Routing::FindGroups() {
  std::map<std::set<NodeId>, std::uint32_t> groupIds;
  for (NodeId host = 0; host < m_graph->NodeCount(); ++host) {
    if (!m_graph->IsHost(host)) continue;
    std::map<IslandId, std::set<NodeId>> attachments;
    for (PortId port = m_graph->FirstPort(host); port < m_graph->EndPort(host); ++port) {
      const NodeId next = m_graph->NeighbourOf(port);
      if (!m_graph->IsHost(next)) attachments[IslandOf(next)].insert(next);
    }
    for (const auto& [island, switches] : attachments) {
      const auto [entry, isNew] = groupIds.try_emplace(switches, m_groups.size());
      if (isNew) m_groups.push_back({{switches.begin(), switches.end()}, {}});
      m_groupsOfHost[host].push_back(entry->second);
      m_islands[island].hosts.push_back(host);
    }
  }
}

void Routing::AddGroupOfSwitch(NodeId switchNode) {
  if (!m_groupsOfHost[switchNode].empty()) return;
  m_groupsOfHost[switchNode].push_back(static_cast<std::uint32_t>(m_groups.size()));
  m_groups.push_back({{switchNode}, {}});
}

Routing::Group* Routing::GroupSeenFrom(NodeId switchNode, NodeId host) {
  for (const std::uint32_t id : m_groupsOfHost[host]) {
    Group& group = m_groups[id];
    if (IslandOf(group.switches.front()) != IslandOf(switchNode)) continue;
    if (group.routes.empty()) MeasureDistances(group);
    return &group;
  }
  return nullptr;
}

void Routing::MeasureDistances(Group& group) {
  group.routes.resize(m_islands[IslandOf(group.switches.front())].switchCount);
  std::vector<NodeId> reached = group.switches;
  for (const NodeId node : reached) group.routes[m_places[node].index].distance = 0;
  for (std::size_t i = 0; i < reached.size() && reached.size() < group.routes.size(); ++i) {
    const NodeId node = reached[i];
    const std::uint32_t distance = group.routes[m_places[node].index].distance + 1;
    for (PortId port = m_graph->FirstPort(node); port < m_graph->EndPort(node); ++port) {
      const NodeId next = m_graph->NeighbourOf(port);
      if (m_graph->IsHost(next)) continue;
      Route& route = group.routes[m_places[next].index];
      if (route.distance != kUnreachable) continue;
      route.distance = distance;
      reached.push_back(next);
    }
  }
}

std::uint32_t Routing::HopsThrough(PortId port, NodeId destination) {
  const NodeId next = m_graph->NeighbourOf(port);
  if (next == destination) return 1;
  if (m_graph->IsHost(next)) return kUnreachable;
  const Group* group = GroupSeenFrom(next, destination);
  return group == nullptr ? kUnreachable : group->routes[m_places[next].index].distance + 2;
}

std::span<const PortId> Routing::PortsOfSwitch(NodeId at, NodeId destination) {
  Group* group = GroupSeenFrom(at, destination);
  if (group == nullptr) return {};
  Route& route = group->routes[m_places[at].index];
  if (route.distance == 0) {
    // Seen from the host's side, which has a few ports where the switch may have thousands.
    for (PortId port = m_graph->FirstPort(destination); port < m_graph->EndPort(destination);
         ++port) {
      if (m_graph->NeighbourOf(port) == at) m_scratch.push_back(m_graph->PeerOf(port));
    }
    return m_scratch;
  }
  if (route.portSet == kUnknown) {
    for (PortId port = m_graph->FirstPort(at); port < m_graph->EndPort(at); ++port) {
      const NodeId next = m_graph->NeighbourOf(port);
      if (!m_graph->IsHost(next) && group->routes[m_places[next].index].distance < route.distance) {
        m_scratch.push_back(port);
      }
    }
    PreferNvSwitches(m_scratch);
    const auto [entry, isNew] = m_portSetIds.try_emplace(m_scratch, m_portSets.size());
    if (isNew) m_portSets.emplace_back(entry->first);
    route.portSet = entry->second;
  }
  return m_portSets[route.portSet];
}

void Routing::PreferNvSwitches(std::vector<PortId>& ports) const {
  const auto leadsElsewhere = [&](PortId port) {
    return m_graph->KindOf(m_graph->NeighbourOf(port)) != FabricNodeKind::NvSwitch;
  };
  if (!std::all_of(ports.begin(), ports.end(), leadsElsewhere))
    std::erase_if(ports, leadsElsewhere);
}

}  // namespace ns3::fabric
