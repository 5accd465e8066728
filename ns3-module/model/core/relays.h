#pragma once

#include <cstdint>
#include <vector>

#include "routing.h"

namespace ns3::fabric {

/// Finds the hosts that relay between two with no switched path. It keeps nothing for a pair, so
/// its memory does not grow with traffic. It searches island by island, so that the usual ways,
/// with a relay in the server at one end or both, cost nothing for each host of the fabric.
class RelayFinder {
 public:
  /// The fewest relays, in order, or none if there is no way. Among equal choices the nearest wins,
  /// then one reached over NVLink (as in NCCL's PXN), and then `hash` decides.
  std::vector<NodeId> Find(Routing& routing, NodeId source, NodeId destination, std::uint64_t hash);

 private:
  /// What is some number of legs from the destination: the hosts of these islands, and these hosts
  /// at the ends of direct links. A leg is a direct link, or a way across an island.
  struct Ring {
    std::vector<Routing::IslandId> islands;
    std::vector<NodeId> hosts;
  };

  /// Adds to `ring` what is one leg from `host` and new to this search.
  void Reach(const Routing& routing, NodeId host, Ring& ring);
  Ring NextRing(const Routing& routing, const Ring& ring);
  /// The hosts of `ring` that are one leg from `at`, in the order of its ports.
  static std::vector<NodeId> Candidates(Routing& routing, NodeId at, const Ring& ring);
  /// The best of them, or kNoNode.
  static NodeId Choose(Routing& routing, NodeId at, const Ring& ring, NodeId destination,
                       std::uint64_t hash);

  /// The latest search, and the one that last met each host and island.
  std::uint64_t m_search = 0;
  std::vector<std::uint64_t> m_hostSearches;
  std::vector<std::uint64_t> m_islandSearches;
};

}  // namespace ns3::fabric
