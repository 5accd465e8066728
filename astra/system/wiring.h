#pragma once

#include <cstdint>
#include <vector>

#include "astra/system/network-api.h"
#include "common/units.h"

namespace railyard {

/// A cluster and its links. Its nodes are numbered as the cluster's endpoints.
struct Wiring {
  /// Full duplex.
  struct Link {
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    std::uint64_t rateBps = 0;
    Picoseconds delay = 0;
  };

  Cluster cluster;
  /// The ranks and the NVSwitches.
  std::uint32_t endpoints = 0;
  std::uint32_t nodes = 0;
  std::vector<Link> links;

  bool IsRank(std::uint32_t node) const { return node < cluster.ranks; }
  bool IsNvSwitch(std::uint32_t node) const { return node >= cluster.ranks && node < endpoints; }

  /// Fills in what the cluster says of each rank's links.
  void DescribeRanks();
};

}  // namespace railyard
