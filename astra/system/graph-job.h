#pragma once

#include <cstdint>
#include <memory>

#include "astra/system/collective-model.h"
#include "astra/system/collective-planner.h"
#include "astra/system/graph-runner.h"
#include "astra/system/network-api.h"
#include "common/log.h"
#include "common/settings.h"

namespace railyard {

/// Any task graph on a cluster, with the keys that say how its collectives run.
class GraphJob {
 public:
  static void DeclareKeys(Settings& settings);

  /// Reads the keys, gives every warning, and throws InputError for work beyond the limits. The
  /// graph has at least one rank and no more than the cluster; it and `log` must outlive the job.
  /// The send latency in `options` comes from its key.
  GraphJob(const TaskGraph& graph, const Cluster& cluster, RunOptions options, Settings& settings,
           Log& log);

  /// The payload of all the chunks that a whole run sends.
  std::uint64_t PlannedBytes() const { return m_planner.TotalBytes(); }
  const CollectivePlanner& Planner() const { return m_planner; }
  bool ChecksResults() const { return m_options.checkResults; }

  /// `progress` and `turns` are as in RunOptions.
  GraphResult Run(NetworkApi& network, JobProgress* progress = nullptr,
                  std::optional<JobTurns> turns = {}) const;

 private:
  const Log& m_log;
  RunOptions m_options;
  std::unique_ptr<AlgorithmSelector> m_selector;
  CollectivePlanner m_planner;
};

}  // namespace railyard
