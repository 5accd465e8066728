#pragma once

#include <cstdint>
#include <vector>

namespace railyard {

/// The graph of a cluster, with the topology's own node ids and order of links.
struct TopologyRecord {
  /// Numbered as in the node type column of SimAI's pfc file.
  enum class Node : std::uint8_t { Gpu = 0, Switch = 1, NvSwitch = 2 };

  /// Full duplex.
  struct Link {
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    std::uint64_t rateBps = 0;
  };

  std::vector<Node> nodes;
  std::vector<Link> links;
  /// GPUs fill servers in the order of their ids.
  std::uint32_t gpusPerServer = 1;
};

}  // namespace railyard
