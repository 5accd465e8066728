#include "astra/system/linked-layout.h"

#include <algorithm>
#include <map>

namespace railyard {
namespace {

/// The same for all the ranks that NVLink joins.
std::uint32_t DomainOf(std::uint32_t rank, const Cluster& cluster) {
  const std::vector<std::uint32_t>& nvSwitches = cluster.nvSwitchesOfRank.at(rank);
  if (!nvSwitches.empty()) return nvSwitches.front();
  const bool standsAlone = !cluster.nvLinkBpsOfRank.empty() && cluster.nvLinkBpsOfRank[rank] == 0;
  return standsAlone ? rank : rank - rank % cluster.gpusPerServer;
}

/// Numbers `value` in the order of first appearance.
std::uint32_t NumberOf(std::uint32_t value, std::map<std::uint32_t, std::uint32_t>& numbers) {
  return numbers.try_emplace(value, numbers.size()).first->second;
}

std::uint64_t SlowestRate(const std::vector<std::uint32_t>& ranks,
                          const std::vector<std::uint64_t>& bpsOfRank) {
  std::uint64_t slowest = 0;
  for (const std::uint32_t rank : ranks) {
    const std::uint64_t bps = bpsOfRank.empty() ? 0 : bpsOfRank[rank];
    if (bps > 0 && (slowest == 0 || bps < slowest)) slowest = bps;
  }
  return slowest;
}

/// Rails are renumbered from 0, so that groups which differ only in their rail share a layout.
GroupLayout::Links LinksOf(const std::vector<std::uint32_t>& ranks, const Cluster& cluster) {
  GroupLayout::Links links{.nicBps = SlowestRate(ranks, cluster.nicBpsOfRank),
                           .nvLinkBps = SlowestRate(ranks, cluster.nvLinkBpsOfRank)};
  std::map<std::uint32_t, std::uint32_t> rails;
  for (const std::uint32_t rank : ranks) rails[rank % cluster.gpusPerServer] = 0;
  std::uint32_t count = 0;
  for (auto& [position, rail] : rails) rail = count++;
  for (const std::uint32_t rank : ranks) {
    links.ports.push_back({.hasNic = links.nicBps == 0 || cluster.nicBpsOfRank[rank] > 0,
                           .rail = rails[rank % cluster.gpusPerServer]});
  }
  return links;
}

/// Gives the endpoints of the leaves.
std::vector<std::uint32_t> AttachLeaves(const std::vector<std::uint32_t>& ranks,
                                        const Cluster& cluster, GroupLayout::Links& links) {
  std::vector<std::uint32_t> leaves;
  std::map<std::uint32_t, std::uint32_t> numbers;
  for (std::size_t member = 0; member < ranks.size() && links.nicBps > 0; ++member) {
    if (!links.ports[member].hasNic) continue;
    const std::uint32_t leaf = cluster.leavesOfRank.at(ranks[member]).front();
    links.ports[member].leaf = NumberOf(leaf, numbers);
    if (numbers.size() > leaves.size()) leaves.push_back(leaf);
  }
  links.leaves = static_cast<std::uint32_t>(leaves.size());
  return leaves;
}

}  // namespace

std::vector<std::uint32_t> SharedNvSwitches(const std::vector<std::uint32_t>& ranks,
                                            const Cluster& cluster) {
  std::vector<std::uint32_t> shared = cluster.nvSwitchesOfRank.at(ranks.front());
  for (const std::uint32_t rank : ranks) {
    const std::vector<std::uint32_t>& own = cluster.nvSwitchesOfRank.at(rank);
    std::erase_if(shared, [&](std::uint32_t nvSwitch) {
      return !std::binary_search(own.begin(), own.end(), nvSwitch);
    });
  }
  return shared;
}

GroupLayout LinkedLayoutOf(std::vector<std::uint32_t>& endpoints, const Cluster& cluster,
                           LayoutDetail detail) {
  std::map<std::uint32_t, std::uint32_t> numbers;
  std::vector<std::uint32_t> serverOfMember;
  std::vector<std::vector<std::uint32_t>> ranksOfServer;
  for (const std::uint32_t rank : endpoints) {
    serverOfMember.push_back(NumberOf(DomainOf(rank, cluster), numbers));
    ranksOfServer.resize(numbers.size());
    ranksOfServer[serverOfMember.back()].push_back(rank);
  }
  GroupLayout::Links links = LinksOf(endpoints, cluster);
  std::vector<std::uint32_t> leaves;
  if (detail == LayoutDetail::Leaves && ranksOfServer.size() > 1) {
    leaves = AttachLeaves(endpoints, cluster, links);
  }

  // A lone GPU has no use for its NVSwitches.
  std::size_t nvSwitches = cluster.nvSwitchesOfRank.at(endpoints.front()).size();
  for (const std::vector<std::uint32_t>& ranks : ranksOfServer) {
    nvSwitches =
        std::min(nvSwitches, ranks.size() > 1 ? SharedNvSwitches(ranks, cluster).size() : 0);
  }
  for (const std::vector<std::uint32_t>& ranks : ranksOfServer) {
    std::copy_n(SharedNvSwitches(ranks, cluster).begin(), nvSwitches,
                std::back_inserter(endpoints));
  }
  endpoints.insert(endpoints.end(), leaves.begin(), leaves.end());
  return {serverOfMember, static_cast<std::uint32_t>(nvSwitches), std::move(links)};
}

}  // namespace railyard
