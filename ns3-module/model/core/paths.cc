#include "paths.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "link.h"

namespace ns3::fabric {
namespace {

/// The hosts of an island, sorted into classes that have the same links into it.
std::vector<std::vector<NodeId>> AttachedAlike(const Network& net, Routing::IslandId island) {
  using Attachments = std::vector<std::tuple<NodeId, std::uint64_t, Picoseconds>>;
  std::map<Attachments, std::size_t> classIds;
  std::vector<std::vector<NodeId>> classes;
  for (const NodeId host : net.routing.HostsOf(island)) {
    Attachments attachments;
    for (PortId port = net.graph.FirstPort(host); port < net.graph.EndPort(host); ++port) {
      const NodeId next = net.graph.NeighbourOf(port);
      if (net.graph.IsHost(next) || net.routing.IslandOf(next) != island) continue;
      attachments.emplace_back(next, net.ports[port].rateBps, net.ports[port].delay);
    }
    const auto [entry, isNew] = classIds.try_emplace(attachments, classes.size());
    if (isNew) classes.emplace_back();
    classes[entry->second].push_back(host);
  }
  return classes;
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
    const auto classes = AttachedAlike(net, island);
    for (const auto& destinations : classes) {
      for (const auto& sources : classes) {
        if (SamplePath(net, island, sources, destinations, path)) include();
      }
    }
  }
  return largest;
}

}  // namespace ns3::fabric
