#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "../core/network.h"

namespace ns3::fabric {

/// Shorter windows hold too few events to share.
inline constexpr Picoseconds kShortestWindow = 100 * railyard::kNanosecond;

/// The nodes of a fabric, assigned to partitions.
struct Partitioning {
  std::uint32_t partitions = 1;
  std::vector<PartitionId> partitionOfNode;
  /// The least delay of a link between two of them.
  Picoseconds cutDelay = kFabricNever;

  bool Cuts(const Graph& graph, PortId port) const {
    return partitionOfNode[graph.NodeOf(port)] != partitionOfNode[graph.NodeOf(graph.PeerOf(port))];
  }
};

/// Into at most `most` partitions, with no NVLink and no link shorter than kShortestWindow between
/// two of them.
Partitioning PartitionByServers(const Network& net, std::uint32_t most);

/// Another partitioning, which keeps each GPU with its leaf switches and cuts the servers instead.
/// It has at least as many partitions, and up to `most`. It holds only while all flows keep to the
/// rails, and `cutDelay` leaves out the links that such flows never use. There is none if
/// `byServers` cuts no NIC's link.
std::optional<Partitioning> PartitionByRails(const Network& net, const Partitioning& byServers,
                                             std::uint32_t most);

/// Whether nothing but Ethernet switches lies between the ends of a flow.
bool KeepsToRails(Network& net, const FabricFlow& flow);

/// Whether one switch is all that lies between them. No frame of such a flow crosses the
/// partitioning by rails.
bool KeepsToALeaf(Network& net, const FabricFlow& flow);
bool AllKeepToLeaves(Network& net);

/// Whether all flows keep to the rails, and `byRails` shares their senders out about evenly.
bool SuitsTraffic(Network& net, const Partitioning& byRails);

}  // namespace ns3::fabric
