#include "astra/topology/connected-parts.h"

#include <boost/pending/disjoint_sets.hpp>

namespace railyard {

std::vector<std::uint32_t> PartOfEachNode(const ns3::FabricTopology& topology) {
  boost::disjoint_sets_with_storage<> sets(topology.nodes.size());
  for (const ns3::FabricLink& link : topology.links) {
    sets.union_set(std::size_t{link.a}, std::size_t{link.b});
  }
  std::vector<std::uint32_t> parts(topology.nodes.size());
  for (std::size_t node = 0; node < parts.size(); ++node) {
    parts[node] = static_cast<std::uint32_t>(sets.find_set(node));
  }
  return parts;
}

}  // namespace railyard
