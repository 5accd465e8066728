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
  for (const ns3::FabricLink& link : wiring.links) {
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
  for (const ns3::FabricLink& link : links) {
    attach(link.a, link.b, link.rateBps);
    attach(link.b, link.a, link.rateBps);
  }
}

std::vector<std::uint32_t> NodesInWiringOrder(const ns3::FabricTopology& topology) {
  using Kind = ns3::FabricNodeKind;
  std::vector<std::uint32_t> nodes;
  for (const Kind kind : {Kind::Host, Kind::NvSwitch, Kind::Switch}) {
    for (const std::uint32_t node : topology.NodesOfKind(kind)) nodes.push_back(node);
  }
  return nodes;
}

Wiring WiringOf(const ns3::FabricTopology& topology) {
  const auto count = [&](ns3::FabricNodeKind kind) {
    return static_cast<std::uint32_t>(topology.NodesOfKind(kind).size());
  };
  const std::uint32_t ranks = count(ns3::FabricNodeKind::Host);
  Wiring wiring{.cluster = {.ranks = ranks,
                            .gpusPerServer = topology.gpusPerServer,
                            .gpuType = topology.gpuType},
                .endpoints = ranks + count(ns3::FabricNodeKind::NvSwitch)};
  std::vector<std::uint32_t> renumbered(topology.nodes.size());
  for (const std::uint32_t node : NodesInWiringOrder(topology)) renumbered[node] = wiring.nodes++;

  for (const ns3::FabricLink& link : topology.links) {
    const auto [a, b] = std::minmax(renumbered[link.a], renumbered[link.b]);
    wiring.links.push_back({a, b, link.rateBps, link.delayPs});
  }
  wiring.DescribeRanks();
  return wiring;
}

}  // namespace railyard
