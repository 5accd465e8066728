#pragma once

#include <array>
#include <cstdint>

#include "ns3/fabric-topology.h"

#include "astra/topology/fabric-spec.h"

namespace railyard {

/// Nodes with consecutive ids.
struct NodeBlock {
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  bool Holds(std::uint64_t node) const { return node >= first && node - first < count; }
};

using NodesByRole = std::array<NodeBlock, kNodeRoles>;

/// Throws an InputError if the edit names a node or a link that is not there.
void ApplyLinkEdit(const LinkEdit& edit, const NodesByRole& roles, ns3::FabricTopology& topology);

}  // namespace railyard
