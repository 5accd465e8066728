#include "astra/system/linked-layout.h"

#include <algorithm>
#include <map>

#include "common/words.h"

namespace railyard {
namespace {

/// The same for all the ranks that NVLink joins.
std::uint32_t DomainOf(std::uint32_t rank, const Cluster& cluster) {
  const std::vector<std::uint32_t>& nvSwitches = cluster.nvSwitchesOfRank.at(rank);
  if (!nvSwitches.empty()) {
    return cluster.domainOfRank.empty() ? nvSwitches.front() : cluster.domainOfRank[rank];
  }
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

/// GB200s and GB300s sit in trays. So do the GPUs of a domain that no single host could hold.
bool HasTrays(const Cluster& cluster) {
  constexpr std::uint32_t kMostGpusOfAHost = 16;
  return cluster.gpusPerServer > kMostGpusOfAHost || ToUpper(cluster.gpuType).starts_with("GB");
}

/// Renumbers a field of the ports from 0, in its order.
void CloseGaps(std::vector<GroupLayout::Port>& ports, std::uint32_t GroupLayout::Port::*field) {
  std::map<std::uint32_t, std::uint32_t> numbers;
  for (const GroupLayout::Port& port : ports) numbers[port.*field] = 0;
  std::uint32_t count = 0;
  for (auto& [value, number] : numbers) number = count++;
  for (GroupLayout::Port& port : ports) port.*field = numbers[port.*field];
}

/// Groups that differ only in which hosts and rails they have get the same links.
GroupLayout::Links LinksOf(const std::vector<std::uint32_t>& ranks, const Cluster& cluster) {
  constexpr std::uint32_t kGpusOfATray = 4;
  GroupLayout::Links links{.nicBps = SlowestRate(ranks, cluster.nicBpsOfRank),
                           .nvLinkBps = SlowestRate(ranks, cluster.nvLinkBpsOfRank),
                           .hasTrays = HasTrays(cluster)};
  const std::uint32_t gpusOfAHost = links.hasTrays ? kGpusOfATray : cluster.gpusPerServer;
  std::map<std::uint32_t, std::uint32_t> networks;
  for (const std::uint32_t rank : ranks) {
    const std::uint32_t position = rank % cluster.gpusPerServer;
    const std::uint32_t network = cluster.networkOfRank.empty() ? 0 : cluster.networkOfRank[rank];
    links.ports.push_back({.hasNic = links.nicBps == 0 || cluster.nicBpsOfRank[rank] > 0,
                           .host = position / gpusOfAHost,
                           .rail = position % gpusOfAHost,
                           .network = NumberOf(network, networks)});
  }
  CloseGaps(links.ports, &GroupLayout::Port::host);
  CloseGaps(links.ports, &GroupLayout::Port::rail);
  return links;
}

/// Gives the endpoints of the leaves. A NIC that has lost a port uses another of its own again.
std::vector<std::uint32_t> AttachLeaves(const std::vector<std::uint32_t>& ranks,
                                        const Cluster& cluster, GroupLayout::Links& links) {
  std::vector<std::uint32_t> leaves;
  if (links.nicBps == 0) return leaves;
  for (const std::uint32_t rank : ranks) {
    links.leavesOfANic = std::max(links.leavesOfANic,
                                  static_cast<std::uint32_t>(cluster.leavesOfRank.at(rank).size()));
  }
  std::map<std::uint32_t, std::uint32_t> numbers;
  for (std::size_t member = 0; member < ranks.size(); ++member) {
    const std::vector<std::uint32_t>& own = cluster.leavesOfRank[ranks[member]];
    for (std::size_t index = 0; index < links.leavesOfANic && !own.empty(); ++index) {
      const std::uint32_t leaf = own[index % own.size()];
      links.ports[member].leaves.push_back(NumberOf(leaf, numbers));
      if (numbers.size() > leaves.size()) leaves.push_back(leaf);
    }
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
                           LayoutDetail detail, const GroupLayout* communicator) {
  std::map<std::uint32_t, std::uint32_t> numbers;
  std::vector<std::uint32_t> serverOfMember;
  std::vector<std::vector<std::uint32_t>> ranksOfServer;
  for (const std::uint32_t rank : endpoints) {
    serverOfMember.push_back(NumberOf(DomainOf(rank, cluster), numbers));
    ranksOfServer.resize(numbers.size());
    ranksOfServer[serverOfMember.back()].push_back(rank);
  }
  GroupLayout::Links links = LinksOf(endpoints, cluster);
  if (communicator && communicator->Servers() >= ranksOfServer.size())
    links.communicator = communicator;
  std::vector<std::uint32_t> leaves;
  if (detail == LayoutDetail::Leaves && ranksOfServer.size() > 1) {
    leaves = AttachLeaves(endpoints, cluster, links);
  }

  // The network stripes over a GPU's NVSwitches, so one stands for all. A lone GPU needs none.
  std::vector<std::uint32_t> nvSwitches;
  for (const std::vector<std::uint32_t>& ranks : ranksOfServer) {
    const std::vector<std::uint32_t> shared = SharedNvSwitches(ranks, cluster);
    if (ranks.size() > 1 && !shared.empty()) nvSwitches.push_back(shared.front());
  }
  if (nvSwitches.size() < ranksOfServer.size()) nvSwitches.clear();
  endpoints.insert(endpoints.end(), nvSwitches.begin(), nvSwitches.end());
  endpoints.insert(endpoints.end(), leaves.begin(), leaves.end());
  return {serverOfMember, nvSwitches.empty() ? 0U : 1U, std::move(links)};
}

}  // namespace railyard
