#include "relays.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "hash.h"

namespace ns3::fabric {
namespace {

bool IsOnIsland(const Routing& routing, NodeId host, Routing::IslandId island) {
  return std::binary_search(routing.HostsOf(island).begin(), routing.HostsOf(island).end(), host);
}

}  // namespace

std::vector<NodeId> RelayFinder::Find(Routing& routing, NodeId source, NodeId destination,
                                      std::uint64_t hash) {
  m_hostSearches.resize(routing.GetGraph().NodeCount());
  m_islandSearches.resize(routing.IslandCount());
  m_hostSearches[destination] = ++m_search;

  std::vector<Ring> rings(1);
  Reach(routing, destination, rings.back());
  std::vector<NodeId> relays{Choose(routing, source, rings.back(), destination, hash)};
  while (relays.front() == kNoNode) {
    rings.push_back(NextRing(routing, rings.back()));
    if (rings.back().islands.empty() && rings.back().hosts.empty()) return {};
    relays.front() = Choose(routing, source, rings.back(), destination, hash);
  }
  for (rings.pop_back(); !rings.empty(); rings.pop_back()) {
    relays.push_back(Choose(routing, relays.back(), rings.back(), destination, hash));
  }
  return relays;
}

void RelayFinder::Reach(const Routing& routing, NodeId host, Ring& ring) {
  const Graph& graph = routing.GetGraph();
  const auto isNew = [&](std::uint64_t& mark) { return std::exchange(mark, m_search) != m_search; };
  for (PortId port = graph.FirstPort(host); port < graph.EndPort(host); ++port) {
    const NodeId next = graph.NeighbourOf(port);
    if (graph.IsHost(next)) {
      if (next != host && isNew(m_hostSearches[next])) ring.hosts.push_back(next);
    } else if (isNew(m_islandSearches[routing.IslandOf(next)])) {
      ring.islands.push_back(routing.IslandOf(next));
    }
  }
}

RelayFinder::Ring RelayFinder::NextRing(const Routing& routing, const Ring& ring) {
  Ring next;
  for (const NodeId host : ring.hosts) Reach(routing, host, next);
  for (const Routing::IslandId island : ring.islands) {
    for (const NodeId host : routing.HostsOf(island)) Reach(routing, host, next);
  }
  return next;
}

std::vector<NodeId> RelayFinder::Candidates(Routing& routing, NodeId at, const Ring& ring) {
  const Graph& graph = routing.GetGraph();
  const auto isInRing = [&](NodeId host) {
    return std::find(ring.hosts.begin(), ring.hosts.end(), host) != ring.hosts.end() ||
           std::any_of(ring.islands.begin(), ring.islands.end(),
                       [&](Routing::IslandId island) { return IsOnIsland(routing, host, island); });
  };
  std::vector<NodeId> candidates;
  std::unordered_set<NodeId> seen;
  for (PortId port = graph.FirstPort(at); port < graph.EndPort(at); ++port) {
    const NodeId next = graph.NeighbourOf(port);
    std::vector<NodeId> found;
    if (graph.IsHost(next)) {
      if (isInRing(next)) found = {next};
    } else {
      const Routing::IslandId own = routing.IslandOf(next);
      std::copy_if(ring.hosts.begin(), ring.hosts.end(), std::back_inserter(found),
                   [&](NodeId host) { return IsOnIsland(routing, host, own); });
      for (const Routing::IslandId island : ring.islands) {
        const std::vector<NodeId>& both = routing.HostsOfBoth(own, island);
        found.insert(found.end(), both.begin(), both.end());
      }
      std::sort(found.begin(), found.end());
    }
    std::copy_if(found.begin(), found.end(), std::back_inserter(candidates),
                 [&](NodeId host) { return seen.insert(host).second; });
  }
  return candidates;
}

NodeId RelayFinder::Choose(Routing& routing, NodeId at, const Ring& ring, NodeId destination,
                           std::uint64_t hash) {
  const Graph& graph = routing.GetGraph();
  std::pair<std::uint64_t, bool> lowestCost{~std::uint64_t{0}, true};
  std::vector<NodeId> best;
  for (const NodeId candidate : Candidates(routing, at, ring)) {
    const NodeId next = graph.NeighbourOf(routing.NextPorts(at, candidate).front());
    const std::pair cost{
        std::uint64_t{routing.Hops(at, candidate)} + routing.Hops(candidate, destination),
        graph.KindOf(next) != FabricNodeKind::NvSwitch};
    if (cost < lowestCost) best.clear();
    if (cost <= lowestCost) best.push_back(candidate);
    lowestCost = std::min(lowestCost, cost);
  }
  return best.empty() ? kNoNode : best[Combine(hash, at) % best.size()];
}

}  // namespace ns3::fabric
