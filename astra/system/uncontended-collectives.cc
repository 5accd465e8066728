#include "astra/system/uncontended-collectives.h"

#include <algorithm>
#include <utility>

namespace railyard {
namespace {

/// A chunk without packets costs about what a dozen hops do, and 128 KiB make some hundreds.
std::uint64_t ChunksAffordedBy(std::uint64_t bytesOfJob) {
  constexpr std::uint64_t kLeast = 50'000;
  constexpr std::uint64_t kMost = 1'100'000;
  return std::min(kLeast + bytesOfJob / (128 << 10), kMost);
}

}  // namespace

UncontendedCollectives::UncontendedCollectives(const CollectivePlanner& planner,
                                               std::unique_ptr<NetworkApi> network,
                                               Picoseconds sendLatency)
    : m_planner(planner),
      m_network(std::move(network)),
      m_engine(planner, *m_network, sendLatency),
      m_chunksLeft(ChunksAffordedBy(planner.TotalBytes())) {}

std::optional<Picoseconds> UncontendedCollectives::Time(std::uint32_t operation,
                                                        std::uint32_t group) {
  const CollectivePlanner::Planned planned = m_planner.Plan(operation, group);
  const std::uint32_t size = planned.group.layout->Size();
  std::uint64_t chunks = 0;
  for (std::uint32_t place = 0; place < size; ++place)
    chunks += planned.plan->CountsOf(place).sends;
  if (chunks > m_chunksLeft) return std::nullopt;
  m_chunksLeft -= chunks;

  const TaskGraph& graph = m_planner.Graph();
  const Picoseconds start = m_network->Now();
  m_exits.clear();
  for (const std::uint32_t rank :
       graph.groupSets[graph.operations[operation].groupSet].Members(group)) {
    m_engine.Enter(rank, operation, m_exits);
  }
  m_network->Run(*this);
  if (m_exits.size() < size) return std::nullopt;
  return m_network->Now() - start;
}

}  // namespace railyard
