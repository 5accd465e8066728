#include "astra/simulation/reachability.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "astra/topology/connected-parts.h"

namespace railyard {

Reachability::Reachability(const ns3::FabricTopology& topology, Location file)
    : m_file(std::move(file)) {
  const std::vector<std::uint32_t> parts = PartOfEachNode(topology);
  for (const std::uint32_t node : topology.NodesOfKind(ns3::FabricNodeKind::Host)) {
    m_partOfGpu.push_back(parts[node]);
  }
  if (std::ranges::adjacent_find(m_partOfGpu, std::not_equal_to()) == m_partOfGpu.end()) {
    m_partOfGpu.clear();
  }
}

void Reachability::Require(const TaskGraph& graph) const {
  if (m_partOfGpu.empty()) return;
  std::set<std::uint32_t> checkedSets;
  for (std::uint32_t index = 0; index < graph.operations.size(); ++index) {
    const Operation& operation = graph.operations[index];
    if (!operation.Runs() || !checkedSets.insert(operation.groupSet).second) continue;
    const GroupSet& set = graph.groupSets[operation.groupSet];
    for (std::uint32_t group = 0; group < set.GroupCount(); ++group) {
      const std::vector<std::uint32_t> gpus = set.Members(group);
      for (const std::uint32_t gpu : gpus) {
        if (m_partOfGpu[gpu] == m_partOfGpu[gpus.front()]) continue;
        throw InputError(m_file, fmt::format("GPU {} is unreachable from GPU {}, and both are in "
                                             "{}; expected a path of links between them",
                                             gpu, gpus.front(), graph.Describe(index)));
      }
    }
  }
}

std::vector<FlowHost> Reachability::WithParts(std::vector<FlowHost> hosts) const {
  for (std::size_t gpu = 0; gpu < m_partOfGpu.size(); ++gpu) hosts.at(gpu).part = m_partOfGpu[gpu];
  return hosts;
}

void Reachability::WarnIfSplit(Log& log) const {
  if (m_partOfGpu.empty()) return;
  const std::set<std::uint32_t> parts(m_partOfGpu.begin(), m_partOfGpu.end());
  const auto last = std::ranges::adjacent_find(m_partOfGpu, std::not_equal_to());
  log.Warn(m_file.Say(fmt::format(
      "the GPUs fall into {} parts that no link joins; GPU {} is unreachable from GPU 0",
      parts.size(), last - m_partOfGpu.begin() + 1)));
}

}  // namespace railyard
