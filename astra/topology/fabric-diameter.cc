#include "astra/topology/fabric-diameter.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "astra/topology/connected-parts.h"

namespace railyard {
namespace {

using NodeKind = ns3::FabricNodeKind;

std::uint32_t CountParts(const ns3::FabricTopology& topology) {
  const std::vector<std::uint32_t> partOfNode = PartOfEachNode(topology);
  std::set<std::uint32_t> parts;
  for (std::size_t node = 0; node < topology.nodes.size(); ++node) {
    if (topology.nodes[node] == NodeKind::Host) parts.insert(partOfNode[node]);
  }
  return static_cast<std::uint32_t>(parts.size());
}

/// Searches from 64 GPUs at once, a bit for each.
class DiameterSearch {
 public:
  explicit DiameterSearch(const ns3::FabricTopology& topology)
      : m_kinds(topology.nodes),
        m_allForward(std::count(m_kinds.begin(), m_kinds.end(), NodeKind::Switch) == 0),
        m_neighbours(m_kinds.size()) {
    for (const ns3::FabricLink& link : topology.links) {
      const bool isNvlink =
          m_kinds[link.a] == NodeKind::NvSwitch || m_kinds[link.b] == NodeKind::NvSwitch;
      if (isNvlink && !m_allForward) continue;
      m_neighbours[link.a].push_back(link.b);
      m_neighbours[link.b].push_back(link.a);
    }
    DropTwinGpus();
  }

  FabricDiameter Measure() && {
    for (std::size_t first = 0; first < m_gpus.size(); first += kBatch) SearchFrom(first);
    return m_diameter;
  }

 private:
  static constexpr std::size_t kBatch = 64;

  /// GPUs with the same neighbours are equally far from all others, so two stand for them all.
  void DropTwinGpus() {
    std::map<std::vector<std::uint32_t>, std::uint32_t> twins;
    std::vector<bool> isDropped(m_kinds.size());
    for (std::uint32_t node = 0; node < m_kinds.size(); ++node) {
      std::vector<std::uint32_t>& neighbours = m_neighbours[node];
      std::sort(neighbours.begin(), neighbours.end());
      neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
      if (m_kinds[node] != NodeKind::Host) continue;
      isDropped[node] = ++twins[neighbours] > 2;
      if (!isDropped[node]) m_gpus.push_back(node);
    }
    for (std::vector<std::uint32_t>& neighbours : m_neighbours) {
      std::erase_if(neighbours, [&](std::uint32_t node) { return isDropped[node]; });
    }
  }

  void SearchFrom(std::size_t first) {
    m_seen.assign(m_kinds.size(), 0);
    std::vector<std::pair<std::uint32_t, std::uint64_t>> frontier;
    std::uint64_t everySource = 0;
    for (std::size_t i = 0; i < kBatch && first + i < m_gpus.size(); ++i) {
      const std::uint64_t bit = std::uint64_t{1} << i;
      frontier.emplace_back(m_gpus[first + i], bit);
      m_seen[m_gpus[first + i]] = bit;
      everySource |= bit;
    }
    m_fresh.resize(m_kinds.size());
    for (std::uint32_t links = 1; !frontier.empty(); ++links) frontier = Advance(frontier, links);
    for (const std::uint32_t gpu : m_gpus) {
      if (m_seen[gpu] != everySource) m_diameter.needsRelays = true;
    }
  }

  /// The nodes that go on, each with the sources that have just reached it.
  std::vector<std::pair<std::uint32_t, std::uint64_t>> Advance(
      const std::vector<std::pair<std::uint32_t, std::uint64_t>>& frontier, std::uint32_t links) {
    std::vector<std::uint32_t> reached;
    for (const auto& [node, sources] : frontier) {
      for (const std::uint32_t next : m_neighbours[node]) {
        const std::uint64_t fresh = sources & ~m_seen[next];
        if (fresh == 0) continue;
        if (m_fresh[next] == 0) reached.push_back(next);
        m_fresh[next] |= fresh;
        m_seen[next] |= fresh;
      }
    }
    std::vector<std::pair<std::uint32_t, std::uint64_t>> advanced;
    for (const std::uint32_t node : reached) {
      const std::uint64_t sources = std::exchange(m_fresh[node], 0);
      const bool isGpu = m_kinds[node] == NodeKind::Host;
      if (isGpu) m_diameter.links = std::max(m_diameter.links, links);
      if (!isGpu || m_allForward) advanced.emplace_back(node, sources);
    }
    return advanced;
  }

  const std::vector<NodeKind>& m_kinds;
  bool m_allForward;
  std::vector<std::vector<std::uint32_t>> m_neighbours;
  std::vector<std::uint32_t> m_gpus;
  std::vector<std::uint64_t> m_seen;
  std::vector<std::uint64_t> m_fresh;
  FabricDiameter m_diameter;
};

}  // namespace

FabricDiameter MeasureDiameter(const ns3::FabricTopology& topology) {
  FabricDiameter diameter = DiameterSearch(topology).Measure();
  diameter.parts = CountParts(topology);
  return diameter;
}

}  // namespace railyard
