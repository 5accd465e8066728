#include "paths.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "link.h"

namespace ns3::fabric {
namespace {

/// Links, each as the node at its far end, its rate and its delay.
using LinkList = std::vector<std::tuple<NodeId, std::uint64_t, Picoseconds>>;
/// Hosts with the same links into an island.
using HostClass = std::vector<NodeId>;
/// Classes that can stand for each other, as those on the ToRs of one pod can.
using ClassFamily = std::vector<HostClass>;

/// The links from a node to the switches of an island.
LinkList LinksInto(const Network& net, NodeId node, Routing::IslandId island) {
  LinkList links;
  for (PortId port = net.graph.FirstPort(node); port < net.graph.EndPort(node); ++port) {
    const NodeId next = net.graph.NeighbourOf(port);
    if (net.graph.IsHost(next) || net.routing.IslandOf(next) != island) continue;
    links.emplace_back(next, net.ports[port].rateBps, net.ports[port].delay);
  }
  return links;
}

/// Sorts an island's hosts into classes, and these into families. Two classes are of one family if
/// each has its switches to itself, and those switches have the same links onward.
std::vector<ClassFamily> FamiliesOf(const Network& net, Routing::IslandId island) {
  std::map<LinkList, HostClass> classes;
  for (const NodeId host : net.routing.HostsOf(island)) {
    classes[LinksInto(net, host, island)].push_back(host);
  }
  std::map<NodeId, std::size_t> usesOfSwitch;
  for (const auto& [links, hosts] : classes) {
    for (const auto& link : links) ++usesOfSwitch[std::get<NodeId>(link)];
  }
  std::map<std::vector<LinkList>, ClassFamily> byShape;
  for (auto& [links, hosts] : classes) {
    std::vector<LinkList> shape{links};
    for (std::size_t i = 0; i < links.size(); ++i) {
      const NodeId next = std::get<NodeId>(links[i]);
      const auto ownUses = std::count_if(links.begin(), links.end(), [&](const auto& link) {
        return std::get<NodeId>(link) == next;
      });
      if (usesOfSwitch[next] != static_cast<std::size_t>(ownUses)) continue;
      std::get<NodeId>(shape.front()[i]) = kNoNode - static_cast<NodeId>(net.graph.KindOf(next));
      shape.push_back(LinksInto(net, next, island));
    }
    byShape[shape].push_back(std::move(hosts));
  }
  std::vector<ClassFamily> families;
  families.reserve(byShape.size());
  for (auto& [shape, family] : byShape) families.push_back(std::move(family));
  return families;
}

/// Fills `path` with the first shortest path, if one leads through `island`.
bool FirstPathThrough(Network& net, Routing::IslandId island, NodeId source, NodeId destination,
                      std::vector<PortId>& path) {
  const auto ports = net.routing.NextPorts(source, destination);
  const auto first = std::find_if(ports.begin(), ports.end(), [&](PortId port) {
    const NodeId next = net.graph.NeighbourOf(port);
    return !net.graph.IsHost(next) && net.routing.IslandOf(next) == island;
  });
  if (first == ports.end()) return false;
  path = {*first};
  while (net.graph.NeighbourOf(path.back()) != destination) {
    path.push_back(net.routing.NextPorts(net.graph.NeighbourOf(path.back()), destination).front());
  }
  path.push_back(kNoPort);
  return true;
}

/// Finds a pair from the two classes that uses the island; some may share an NVSwitch instead.
bool SamplePath(Network& net, Routing::IslandId island, const std::vector<NodeId>& sources,
                const std::vector<NodeId>& destinations, std::vector<PortId>& path) {
  for (const NodeId source : sources) {
    for (const NodeId destination : destinations) {
      if (source != destination && FirstPathThrough(net, island, source, destination, path)) {
        return true;
      }
    }
  }
  return false;
}

/// The same for two different classes of two families, which may be one.
bool SamplePathAcross(Network& net, Routing::IslandId island, const ClassFamily& sources,
                      const ClassFamily& destinations, std::vector<PortId>& path) {
  for (const HostClass& from : sources) {
    for (const HostClass& to : destinations) {
      if (&from != &to && SamplePath(net, island, from, to, path)) return true;
    }
  }
  return false;
}

}  // namespace

std::uint64_t PathMeasure::BdpBytes() const {
  return static_cast<std::uint64_t>(static_cast<long double>(baseRtt) * slowestRateBps /
                                    (8.0L * railyard::kSecond));
}

PathMeasure MeasurePath(const Network& net, const PortId* path) {
  PathMeasure measure;
  for (const PortId* hop = path; *hop != kNoPort; ++hop) {
    const Port& port = net.ports[*hop];
    measure.baseRtt += 2 * (port.delay - port.delay % railyard::kNanosecond) +
                       link::TimeOnWire(FabricWholeNanoseconds, net.parameters.packetPayloadSize,
                                        port.fullRateBps);
    measure.delay += port.delay;
    measure.slowestRateBps = std::min(measure.slowestRateBps, port.fullRateBps);
    ++measure.links;
    if (hop != path && net.graph.IsHost(net.graph.NodeOf(*hop))) measure.isRelayed = true;
  }
  return measure;
}

PathLimits FindPathLimits(Network& net) {
  PathLimits largest;
  std::vector<PortId> path;
  const auto include = [&] {
    const PathMeasure measure = MeasurePath(net, path.data());
    largest.rtt = std::max(largest.rtt, measure.baseRtt);
    largest.bdpBytes = std::max(largest.bdpBytes, measure.BdpBytes());
  };
  for (PortId port = 0; port < net.graph.PortCount(); ++port) {
    if (net.graph.IsHost(net.graph.NodeOf(port)) && net.graph.IsHost(net.graph.NeighbourOf(port))) {
      path = {port, kNoPort};
      include();
    }
  }
  for (Routing::IslandId island = 0; island < net.routing.IslandCount(); ++island) {
    const std::vector<ClassFamily> families = FamiliesOf(net, island);
    const auto sampleWithin = [&](const HostClass& hosts) {
      return SamplePath(net, island, hosts, hosts, path);
    };
    for (const ClassFamily& destinations : families) {
      if (std::any_of(destinations.begin(), destinations.end(), sampleWithin)) include();
      for (const ClassFamily& sources : families) {
        if (SamplePathAcross(net, island, sources, destinations, path)) include();
      }
    }
  }
  return largest;
}

}  // namespace ns3::fabric
