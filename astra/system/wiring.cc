#include "astra/system/wiring.h"

#include <algorithm>
#include <map>

#include <boost/pending/disjoint_sets.hpp>

namespace railyard {
namespace {

/// By rank, the lowest rank that it reaches over the links that `joins` accepts.
template <typename Joins>
std::vector<std::uint32_t> LowestJoined(const Wiring& wiring, Joins joins) {
  boost::disjoint_sets_with_storage<> sets(wiring.nodes);
  for (const Wiring::Link& link : wiring.links) {
    const auto [low, high] = std::minmax(link.a, link.b);
    if (joins(low, high)) sets.union_set(std::size_t{low}, std::size_t{high});
  }
  std::map<std::size_t, std::uint32_t> lowestOfSet;
  std::vector<std::uint32_t> ofRank(wiring.cluster.ranks);
  for (std::uint32_t rank = 0; rank < ofRank.size(); ++rank) {
    ofRank[rank] = lowestOfSet.try_emplace(sets.find_set(std::size_t{rank}), rank).first->second;
  }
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
