#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "astra/records/network-record.h"
#include "astra/topology/fabric-tiers.h"

namespace railyard {

/// What the diagnosis asks about a fabric. A link is one direction: an index of the record's links.
class FabricFacts {
 public:
  /// The links that could stand in for one, at whichever of its ends is nearer the GPUs.
  struct Siblings {
    std::uint32_t node = 0;
    bool leadOut = false;
    /// The link itself is one of them.
    std::vector<std::uint32_t> links;
    std::uint64_t rateBps = 0;
    /// Of the node's links to lower tiers.
    std::uint64_t rateBelowBps = 0;
  };

  /// `network` must outlive this.
  explicit FabricFacts(const NetworkRecord& network);

  const LinkRecord& Link(std::uint32_t link) const { return m_network.links[link]; }
  Tier TierOf(std::uint32_t node) const { return m_tiers[node]; }
  std::uint32_t NodeOfGpu(std::uint32_t gpu) const { return m_gpus[gpu]; }
  /// The same for GPUs that share an NVSwitch.
  std::uint32_t DomainOf(std::uint32_t gpuNode) const { return m_domains[gpuNode]; }
  std::span<const std::uint32_t> LinksFrom(std::uint32_t node) const { return m_linksFrom[node]; }
  Siblings SiblingsOf(std::uint32_t link) const;
  /// Empty if the port was never congested, or is not among the worst.
  std::span<const CongestionSpan> SpansOf(std::uint32_t link) const { return m_spans[link]; }

  /// That of UsualRateOf, among the links between the same two tiers.
  std::uint64_t UsualRateBps(std::uint32_t link) const { return m_usualRatesBps[link]; }
  std::uint64_t UsualNicRateBps() const { return m_usualNicRateBps; }
  bool IsSlow(std::uint32_t link, std::uint64_t rateBps) const {
    return rateBps < UsualRateBps(link) / 10 * 9;
  }

  /// The longest link in use that some of these nodes must cross to reach the others, if it is a
  /// long one, such as between two sites.
  std::optional<std::uint32_t> LongLinkAmong(std::span<const std::uint32_t> nodes) const;

  /// "131→170".
  std::string NameOfLink(std::uint32_t link) const;
  /// "ToR-spine".
  std::string TierOfLink(std::uint32_t link) const;
  /// "ToR 131".
  std::string NameOfNode(std::uint32_t node) const;

 private:
  void FindUsualRates();
  void FindNeighbourhoods();

  const NetworkRecord& m_network;
  std::vector<Tier> m_tiers;
  std::vector<std::uint32_t> m_gpus;
  std::vector<std::uint32_t> m_domains;
  std::vector<std::vector<std::uint32_t>> m_linksFrom;
  std::vector<std::span<const CongestionSpan>> m_spans;
  std::vector<std::uint64_t> m_usualRatesBps;
  /// By node: the lowest of those that it reaches over short links.
  std::vector<std::uint32_t> m_neighbourhoods;
  /// By neighbourhood.
  std::map<std::uint32_t, std::uint32_t> m_longestLinkOut;
  std::uint64_t m_usualNicRateBps = 0;
};

/// The other direction.
constexpr std::uint32_t ReverseOf(std::uint32_t link) {
  return link ^ 1U;
}

}  // namespace railyard
