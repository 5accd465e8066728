#pragma once

#include <cstdint>
#include <map>

#include "astra/workload/graph/task-graph.h"
#include "common/settings.h"

namespace railyard {

/// The ranks whose compute takes longer than their program says, and those that begin it late: the
/// keys SLOW_GPUS and LATE_GPUS.
class SlowGpus {
 public:
  static void DeclareKeys(Settings& settings);

  SlowGpus() = default;
  /// Throws InputError for a rank that is not among the job's `ranks`.
  SlowGpus(Settings& settings, std::uint32_t ranks);

  Picoseconds DurationOf(const Task& task, std::uint32_t rank) const;
  Picoseconds LatenessOf(std::uint32_t rank) const;
  /// Warns of the ranks that either key names and that have no work in `graph`.
  void WarnOfIdle(const TaskGraph& graph, Log& log) const;

 private:
  std::map<std::uint32_t, Picoseconds> m_latenessOfRank;
  std::map<std::uint32_t, double> m_factorOfRank;
};

}  // namespace railyard
