#pragma once

#include <cstdint>
#include <vector>

#include "../core/network.h"

namespace ns3::fabric {

/// Shorter windows hold too few events to share.
inline constexpr Picoseconds kShortestWindow = 100 * railyard::kNanosecond;

/// The nodes of a fabric, dealt out to partitions.
struct Division {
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
Division Divide(const Network& net, std::uint32_t most);

}  // namespace ns3::fabric
