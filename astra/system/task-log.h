#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "astra/records/job-record.h"
#include "astra/workload/graph/task-graph.h"

namespace railyard {

/// What the first ranks of a task graph did and when, for a timeline. It stops at a million tasks.
class TaskLog {
 public:
  TaskLog(const TaskGraph& graph, std::uint64_t ranks) : m_graph(graph), m_ranks(ranks) {}

  void NoteCompute(std::uint32_t rank, Interval time) {
    if (Follows(rank)) m_tasks.push_back({rank, "compute", "compute", time});
  }
  void NoteCollective(std::uint32_t rank, std::uint32_t operation, Interval time) {
    if (Follows(rank)) AddCollective(rank, operation, time);
  }
  std::vector<TaskSlice> Take() { return std::move(m_tasks); }

 private:
  bool Follows(std::uint32_t rank) const {
    return rank < m_ranks && m_tasks.size() < kMostTaskSlices;
  }
  void AddCollective(std::uint32_t rank, std::uint32_t operation, Interval time);

  const TaskGraph& m_graph;
  std::uint64_t m_ranks;
  std::vector<TaskSlice> m_tasks;
};

}  // namespace railyard
