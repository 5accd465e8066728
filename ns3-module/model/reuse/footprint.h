#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "../core/network.h"

namespace ns3::fabric {

/// The flows of an episode that have the same ends and connection.
struct Lane {
  /// Indices into the episode's nodes.
  std::uint32_t source = 0;
  std::uint32_t destination = 0;
  std::uint32_t connection = 0;
  /// Those that the flows open, where they have no connection.
  std::uint32_t queuePairs = 0;
  /// The whole packets of PACKET_PAYLOAD_SIZE that the flows hold.
  std::uint64_t fullPackets = 0;
  std::uint64_t bytes = 0;
};

/// Lanes between certain nodes.
struct Traffic {
  std::span<const Lane> lanes;
  std::span<const NodeId> nodes;

  FabricFlow FlowOf(const Lane& lane) const {
    return {.source = nodes[lane.source],
            .destination = nodes[lane.destination],
            .connection = lane.connection};
  }
};

/// What some traffic may touch, with its data or its replies.
struct Footprint {
  /// Both ends of each link, ascending.
  std::vector<PortId> ports;
  /// The switches among their nodes that have a shared buffer.
  std::vector<NodeId> switches;
  /// It may also take any link of an Ethernet switch, or any link at all.
  bool roamsSwitches = false;
  bool roamsAnywhere = false;
};

/// Traffic whose every route is known, with each port and node named by its rank among those used.
/// That keeps the order of ties, so traffic with equal miniatures behaves alike.
struct Miniature {
  FabricTopology topology;
  /// In place of the traffic's nodes; kNoNode for one that takes no part.
  std::vector<NodeId> nodes;
  /// By lane, as QueuePair has them: one route, or one for each queue pair.
  std::vector<std::vector<std::vector<PortId>>> routes;
};

struct Itinerary {
  Footprint footprint;
  Miniature miniature;
  /// The miniature, and all that is fixed about its ports, as bytes to compare.
  std::string shape;
  /// Later flows on the same lanes will take the same routes.
  bool isLasting = true;
  /// Its connections have congestion controls that remember every ACK of earlier traffic.
  bool carriesState = false;
  /// For each of the traffic's nodes: a time that it must spend sending, at the least.
  std::vector<Picoseconds> leastSendTimes;
};

/// Finds where traffic will go, before any of it has been posted.
class Surveyor {
 public:
  explicit Surveyor(Network& net);

  /// Covers whatever routes the flows may be given, until links go down or up.
  Footprint FindReach(const Traffic& traffic) const;

  /// The routes that the lanes' next flows will take. Gives nothing if those depend on more than
  /// the flows' addresses, or if anything on them draws random numbers or keeps a state of its own.
  std::optional<Itinerary> FindItinerary(const Traffic& traffic) const;

 private:
  using Routes = std::vector<std::vector<PortId>>;

  /// Adds the ways from `at` to `end`, and gives whether there is just one.
  bool Explore(NodeId at, NodeId end, Footprint& footprint) const;
  bool HasOneRoute(const FabricFlow& flow, Footprint& footprint) const;
  /// Whether addresses alone decide among the several `ways` of a flow.
  bool AreForeseeable(const FabricFlow& flow, const Footprint& ways) const;
  Routes RoutesOf(const FabricFlow& flow, std::uint32_t queuePairs) const;
  void Complete(Footprint& footprint) const;
  /// Whether a congestion control is at work on it even if no packet is marked.
  bool IsAlwaysControlled(const Footprint& footprint) const;
  void Shrink(Itinerary& itinerary, const Traffic& traffic) const;

  Network& m_net;
  std::vector<std::uint32_t> m_linkOfPort;
  bool m_nvSwitchesJoinEthernet = false;
};

}  // namespace ns3::fabric
