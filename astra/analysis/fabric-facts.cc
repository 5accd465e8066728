#include "astra/analysis/fabric-facts.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "astra/records/usual-rate.h"

namespace railyard {

FabricFacts::FabricFacts(const NetworkRecord& network)
    : m_network(network),
      m_tiers(InferTiers(network.topology)),
      m_domains(m_tiers.size()),
      m_linksFrom(m_tiers.size()),
      m_spans(network.links.size()) {
  for (std::uint32_t node = 0; node < m_tiers.size(); ++node) {
    if (m_tiers[node] == kGpuTier) m_gpus.push_back(node);
  }
  std::iota(m_domains.begin(), m_domains.end(), 0);
  for (std::uint32_t link = 0; link < network.links.size(); ++link) {
    const LinkRecord& record = Link(link);
    m_linksFrom[record.from].push_back(link);
    if (m_tiers[record.to] != kNvSwitchTier) continue;
    std::uint32_t& domain = m_domains[record.from];
    domain = domain == record.from ? record.to : std::min(domain, record.to);
  }
  for (const PortHistory& port : network.congestion) m_spans[port.link] = port.spans;
  FindUsualRates();
  FindNeighbourhoods();
}

void FabricFacts::FindNeighbourhoods() {
  // Two kilometres of fibre, which no link within a hall has.
  constexpr Picoseconds kLongDelay = 10 * kMicrosecond;
  constexpr std::uint32_t kUnreached = ~std::uint32_t{0};
  m_neighbourhoods.assign(m_tiers.size(), kUnreached);
  for (std::uint32_t first = 0; first < m_tiers.size(); ++first) {
    for (std::vector<std::uint32_t> open{first}; !open.empty();) {
      const std::uint32_t node = open.back();
      open.pop_back();
      if (m_neighbourhoods[node] != kUnreached) continue;
      m_neighbourhoods[node] = first;
      for (const std::uint32_t link : m_linksFrom[node]) {
        if (Link(link).delay < kLongDelay) open.push_back(Link(link).to);
      }
    }
  }
  for (std::uint32_t link = 0; link < m_network.links.size(); ++link) {
    if (Link(link).delay < kLongDelay || Link(link).bytes == 0) continue;
    std::uint32_t& longest =
        m_longestLinkOut.try_emplace(m_neighbourhoods[Link(link).from], link).first->second;
    if (Link(link).delay > Link(longest).delay) longest = link;
  }
}

std::optional<std::uint32_t> FabricFacts::LongLinkAmong(
    std::span<const std::uint32_t> nodes) const {
  std::optional<std::uint32_t> longest;
  for (const std::uint32_t node : nodes) {
    if (m_neighbourhoods[node] == m_neighbourhoods[nodes.front()]) continue;
    const auto out = m_longestLinkOut.find(m_neighbourhoods[node]);
    if (out == m_longestLinkOut.end()) continue;
    if (!longest || Link(out->second).delay > Link(*longest).delay) longest = out->second;
  }
  return longest;
}

void FabricFacts::FindUsualRates() {
  // The tiers of a link's ends, and which NVLink it is.
  using Kind = std::tuple<Tier, Tier, std::uint32_t>;
  std::vector<Kind> kinds;
  NvlinkKinds nvlinkKinds;
  std::map<Kind, std::vector<std::uint64_t>> rates;
  for (std::uint32_t link = 0; link < m_network.links.size(); link += 2) {
    auto [from, to] = std::pair(Link(link).from, Link(link).to);
    if (m_tiers[from] == kNvSwitchTier) std::swap(from, to);
    const auto [lower, upper] = std::minmax(m_tiers[from], m_tiers[to]);
    kinds.emplace_back(lower, upper, m_tiers[to] == kNvSwitchTier ? nvlinkKinds.Of(to, from) : 0);
    rates[kinds.back()].push_back(Link(link).rateBps);
  }
  std::map<std::uint64_t, std::size_t> linksAcross;
  std::size_t allAcross = 0;
  if (const auto across = rates.find({kTorTier, kTorTier, 0}); across != rates.end()) {
    allAcross = across->second.size();
    for (const std::uint64_t rateBps : across->second) ++linksAcross[rateBps];
  }
  std::map<Kind, std::uint64_t> usual;
  for (auto& [kind, ofKind] : rates) usual[kind] = UsualRateOf(std::move(ofKind));
  for (const LinkRecord& link : m_network.links) {
    // A dragonfly's links between ToRs are of two kinds, which may well differ in rate.
    const bool isAcross = m_tiers[link.from] == kTorTier && m_tiers[link.to] == kTorTier;
    const bool isOfAKind = isAcross && 10 * linksAcross[link.rateBps] >= allAcross;
    const std::uint64_t usualBps = usual[kinds[m_usualRatesBps.size() / 2]];
    m_usualRatesBps.push_back(isOfAKind ? link.rateBps : std::max(usualBps, link.rateBps));
  }
  m_usualNicRateBps = usual[{kGpuTier, kTorTier, 0}];
}

FabricFacts::Siblings FabricFacts::SiblingsOf(std::uint32_t link) const {
  const LinkRecord& own = Link(link);
  const bool intoGpu = m_tiers[own.to] == kGpuTier;
  const bool leadOut =
      !intoGpu && (m_tiers[own.from] == kGpuTier || m_tiers[own.from] <= m_tiers[own.to]);
  Siblings siblings{.node = leadOut ? own.from : own.to, .leadOut = leadOut};
  const Tier farTier = m_tiers[leadOut ? own.to : own.from];
  for (const std::uint32_t out : m_linksFrom[siblings.node]) {
    const Tier tier = m_tiers[Link(out).to];
    if (tier == farTier) {
      siblings.links.push_back(leadOut ? out : ReverseOf(out));
      siblings.rateBps += Link(out).rateBps;
    } else if (tier < m_tiers[siblings.node]) {
      siblings.rateBelowBps += Link(out).rateBps;
    }
  }
  return siblings;
}

std::string FabricFacts::NameOfLink(std::uint32_t link) const {
  return fmt::format("{}→{}", Link(link).from, Link(link).to);
}

std::string FabricFacts::TierOfLink(std::uint32_t link) const {
  return LinkTierName(m_tiers[Link(link).from], m_tiers[Link(link).to]);
}

std::string FabricFacts::NameOfNode(std::uint32_t node) const {
  return fmt::format("{} {}", TierName(m_tiers[node]), node);
}

}  // namespace railyard
