#include "astra/topology/link-edits.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace railyard {
namespace {

NodeBlock ResolveRange(const NodeRange& range, const NodesByRole& roles, std::uint64_t nodes) {
  const NodeBlock all =
      range.role ? roles.at(static_cast<std::size_t>(*range.role)) : NodeBlock{0, nodes};
  if (all.count == 0) throw InputError(range.where, "the fabric has no node of this kind");
  if (!range.last) return all;
  if (*range.last >= all.count) {
    throw InputError(range.where,
                     fmt::format("there is no number {} of this kind, expected 0 to {}",
                                 *range.last, all.count - 1));
  }
  return {all.first + range.first, std::uint64_t{*range.last} - range.first + 1};
}

}  // namespace

void ApplyLinkEdit(const LinkEdit& edit, const NodesByRole& roles, ns3::FabricTopology& topology) {
  const NodeBlock from = ResolveRange(edit.from, roles, topology.nodes.size());
  const NodeBlock to = ResolveRange(edit.to, roles, topology.nodes.size());
  std::vector<ns3::FabricLink> kept;
  std::uint32_t edited = 0;
  for (ns3::FabricLink link : topology.links) {
    const bool isNamed =
        (from.Holds(link.a) && to.Holds(link.b)) || (from.Holds(link.b) && to.Holds(link.a));
    if (isNamed && edited != edit.count) {
      ++edited;
      if (edit.removes) continue;
      link.rateBps = edit.rateBps.value_or(link.rateBps);
      link.delayPs = edit.delay.value_or(link.delayPs);
      link.lossProbability = edit.lossProbability.value_or(link.lossProbability);
    }
    kept.push_back(link);
  }
  if (edited < edit.count.value_or(1)) {
    throw InputError(edit.where, fmt::format("{} links join these nodes, expected at least {}",
                                             edited, edit.count.value_or(1)));
  }
  topology.links = std::move(kept);
}

}  // namespace railyard
