#include "astra/system/process-groups.h"

#include <unordered_map>
#include <utility>

#include "astra/system/linked-layout.h"

namespace railyard {
namespace {

/// Rings visit a group's servers in the order of its ranks, wherever those were placed.
std::vector<std::uint32_t> ServersInRankOrder(std::vector<std::uint32_t> ranks,
                                              const Cluster& cluster) {
  std::unordered_map<std::uint32_t, std::uint32_t> numberOfServer;
  for (std::uint32_t& rank : ranks) {
    const auto next = static_cast<std::uint32_t>(numberOfServer.size());
    rank = numberOfServer.try_emplace(rank / cluster.gpusPerServer, next).first->second;
  }
  return ranks;
}

/// Appends the NVSwitches that all the ranks share to `endpoints`.
GroupLayout ServerLayoutOf(std::vector<std::uint32_t>& endpoints, const Cluster& cluster) {
  const std::vector<std::uint32_t> servers = ServersInRankOrder(endpoints, cluster);
  const std::vector<std::uint32_t> nvSwitches = SharedNvSwitches(endpoints, cluster);
  endpoints.insert(endpoints.end(), nvSwitches.begin(), nvSwitches.end());
  return {servers, static_cast<std::uint32_t>(nvSwitches.size())};
}

}  // namespace

ProcessGroups::ProcessGroups(const TaskGraph& graph, const Cluster& cluster, LayoutDetail detail)
    : m_sets(graph.groupSets.size()) {
  for (const Operation& operation : graph.operations) {
    PlacedSet& set = m_sets[operation.groupSet];
    if (operation.Runs() && set.groups.empty()) {
      set = Place(graph.groupSets[operation.groupSet], cluster, detail);
    }
  }
}

ProcessGroups::PlacedSet ProcessGroups::Place(const GroupSet& set, const Cluster& cluster,
                                              LayoutDetail detail) {
  PlacedSet placed;
  std::unordered_map<const GroupLayout*, std::size_t> indexOfLayout;
  const GroupLayout* communicator = nullptr;
  if (std::vector<std::uint32_t> ranks = set.Communicator();
      !ranks.empty() && detail != LayoutDetail::Servers) {
    communicator = &*m_layouts.insert(LinkedLayoutOf(ranks, cluster, detail)).first;
  }
  for (std::uint32_t group = 0; group < set.GroupCount(); ++group) {
    std::vector<std::uint32_t> endpoints = set.Members(group);
    const GroupLayout* layout =
        &*m_layouts
              .insert(detail == LayoutDetail::Servers
                          ? ServerLayoutOf(endpoints, cluster)
                          : LinkedLayoutOf(endpoints, cluster, detail, communicator))
              .first;
    const auto [entry, isNew] = indexOfLayout.try_emplace(layout, placed.layouts.size());
    if (isNew) placed.layouts.push_back({layout});
    ++placed.layouts[entry->second].groups;
    placed.groups.push_back(
        {std::move(endpoints), layout, static_cast<std::uint32_t>(entry->second)});
  }
  return placed;
}

}  // namespace railyard
