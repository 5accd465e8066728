#include "astra/system/wiring.h"

#include <algorithm>

namespace railyard {

void Wiring::DescribeRanks() {
  cluster.nvSwitchesOfRank.assign(cluster.ranks, {});
  cluster.leavesOfRank.assign(cluster.ranks, {});
  cluster.nicBpsOfRank.assign(cluster.ranks, 0);
  cluster.nvLinkBpsOfRank.assign(cluster.ranks, 0);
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
