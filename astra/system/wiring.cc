#include "astra/system/wiring.h"

#include <algorithm>
#include <numeric>

namespace railyard {
namespace {

/// By rank, the lowest node that it reaches over the links that `joins` accepts.
template <typename Joins>
std::vector<std::uint32_t> LowestJoined(const Wiring& wiring, Joins joins) {
  std::vector<std::uint32_t> lower(wiring.nodes);
  std::iota(lower.begin(), lower.end(), 0);
  const auto lowest = [&](std::uint32_t node) {
    while (lower[node] != node) node = lower[node] = lower[lower[node]];
    return node;
  };
  for (const Wiring::Link& link : wiring.links) {
    if (!joins(std::min(link.a, link.b), std::max(link.a, link.b))) continue;
    const std::uint32_t a = lowest(link.a);
    const std::uint32_t b = lowest(link.b);
    lower[std::max(a, b)] = std::min(a, b);
  }
  std::vector<std::uint32_t> ofRank(wiring.cluster.ranks);
  for (std::uint32_t rank = 0; rank < ofRank.size(); ++rank) ofRank[rank] = lowest(rank);
  return ofRank;
}

}  // namespace

void Wiring::DescribeRanks() {
  cluster.nvSwitchesOfRank.assign(cluster.ranks, {});
  cluster.leavesOfRank.assign(cluster.ranks, {});
  cluster.nicBpsOfRank.assign(cluster.ranks, 0);
  cluster.nvLinkBpsOfRank.assign(cluster.ranks, 0);
  cluster.domainOfRank = LowestJoined(*this, [&](std::uint32_t low, std::uint32_t high) {
    return IsRank(low) && IsNvSwitch(high);
  });
  // A NIC joins the planes that it is on.
  cluster.networkOfRank = LowestJoined(
      *this, [&](std::uint32_t /*low*/, std::uint32_t high) { return high >= endpoints; });
  const auto attach = [&](std::uint32_t rank, std::uint32_t peer, std::uint64_t rateBps) {
    if (!IsRank(rank)) return;
    const bool isLeaf = peer >= endpoints;
    (isLeaf ? cluster.nicBpsOfRank : cluster.nvLinkBpsOfRank)[rank] += rateBps;
    if (IsRank(peer)) return;
    std::vector<std::uint32_t>& peers =
        (isLeaf ? cluster.leavesOfRank : cluster.nvSwitchesOfRank)[rank];
    const auto position = std::lower_bound(peers.begin(), peers.end(), peer);
    if (position == peers.end() || *position != peer) peers.insert(position, peer);
  };
  for (const Link& link : links) {
    attach(link.a, link.b, link.rateBps);
    attach(link.b, link.a, link.rateBps);
  }
}

}  // namespace railyard
