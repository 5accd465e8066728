#include "astra/system/wiring.h"

#include <algorithm>
#include <numeric>

namespace railyard {
namespace {

/// By rank, the lowest node that it reaches without NVLink. A NIC joins the planes that it is on.
std::vector<std::uint32_t> NetworksOfRanks(const Wiring& wiring) {
  std::vector<std::uint32_t> lower(wiring.nodes);
  std::iota(lower.begin(), lower.end(), 0);
  const auto lowest = [&](std::uint32_t node) {
    while (lower[node] != node) node = lower[node] = lower[lower[node]];
    return node;
  };
  for (const Wiring::Link& link : wiring.links) {
    if (std::max(link.a, link.b) < wiring.endpoints) continue;
    const std::uint32_t a = lowest(link.a);
    const std::uint32_t b = lowest(link.b);
    lower[std::max(a, b)] = std::min(a, b);
  }
  std::vector<std::uint32_t> networks(wiring.cluster.ranks);
  for (std::uint32_t rank = 0; rank < networks.size(); ++rank) networks[rank] = lowest(rank);
  return networks;
}

}  // namespace

void Wiring::DescribeRanks() {
  cluster.nvSwitchesOfRank.assign(cluster.ranks, {});
  cluster.leavesOfRank.assign(cluster.ranks, {});
  cluster.nicBpsOfRank.assign(cluster.ranks, 0);
  cluster.nvLinkBpsOfRank.assign(cluster.ranks, 0);
  cluster.nvSwitchBpsOfRank.assign(cluster.ranks, {});
  cluster.networkOfRank = NetworksOfRanks(*this);
  const auto attach = [&](std::uint32_t rank, std::uint32_t peer, std::uint64_t rateBps) {
    if (!IsRank(rank)) return;
    const bool isLeaf = peer >= endpoints;
    (isLeaf ? cluster.nicBpsOfRank : cluster.nvLinkBpsOfRank)[rank] += rateBps;
    if (IsRank(peer)) return;
    std::vector<std::uint32_t>& peers =
        (isLeaf ? cluster.leavesOfRank : cluster.nvSwitchesOfRank)[rank];
    const auto position = std::lower_bound(peers.begin(), peers.end(), peer);
    const auto index = position - peers.begin();
    const bool isNew = position == peers.end() || *position != peer;
    if (isNew) peers.insert(position, peer);
    if (isLeaf) return;
    std::vector<std::uint64_t>& rates = cluster.nvSwitchBpsOfRank[rank];
    if (isNew) rates.insert(rates.begin() + index, 0);
    rates[static_cast<std::size_t>(index)] += rateBps;
  };
  for (const Link& link : links) {
    attach(link.a, link.b, link.rateBps);
    attach(link.b, link.a, link.rateBps);
  }
}

}  // namespace railyard
