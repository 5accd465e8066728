#include "astra/system/graph-job.h"

#include <utility>

#include "astra/system/task-log.h"
#include "astra/system/work-limits.h"

namespace railyard {
namespace {

CollectivePlanner PlanWithinLimits(const TaskGraph& graph, const Cluster& cluster,
                                   const AlgorithmSelector& selector, Settings& settings,
                                   Log& log) {
  RequireWithinLimits(graph, FollowsNccl(settings));
  return {graph, cluster, selector, log};
}

}  // namespace

void GraphJob::DeclareKeys(Settings& settings) {
  settings.Declare({"AS_SEND_LAT", "6", "the wait before every chunk, on NVLink too"});
  settings.Declare({"AS_NVLS_ENABLE", "0", "TP all-reduces of H100, H800 and H20 GPUs use NVLS"});
  settings.Declare({"AS_PXN_ENABLE", "0",
                    "all-reduce and reduce-scatter rings cross NVLink to stay on their rail"});
  settings.Declare({"AS_NVLSTREE_ENABLE", "0", "has no effect, as in SimAI"});
  DeclareModelKeys(settings);
  SlowGpus::DeclareKeys(settings);
  TaskLog::DeclareKey(settings);
}

GraphJob::GraphJob(const TaskGraph& graph, const Cluster& cluster, RunOptions options,
                   Settings& settings, Log& log)
    : m_log(log),
      m_options(std::move(options)),
      m_selector(MakeSelector(cluster, settings, log)),
      m_planner(PlanWithinLimits(graph, cluster, *m_selector, settings, log)) {
  m_selector->ReviewChoices(m_options.checkResults || cluster.ownRank.has_value(), log);
  // Real processes pay their own latency, and NCCL's is in its plans.
  if (!cluster.ownRank && !FollowsNccl(settings)) {
    m_options.sendLatency = settings.Duration("AS_SEND_LAT", kMicrosecond);
  }
  if (settings.OriginOf(kTimelineRanksKey) != Settings::Origin::Default) {
    m_options.timelineRanks = settings.Count(kTimelineRanksKey);
  }
  m_options.slowGpus = SlowGpus(settings, graph.Ranks());
  m_options.slowGpus.WarnOfIdle(graph, log);
}

GraphResult GraphJob::Run(NetworkApi& network, JobProgress* progress,
                          std::optional<JobTurns> turns) const {
  RunOptions options = m_options;
  options.progress = progress;
  options.turns = std::move(turns);
  network.PromiseSendDelay(options.sendLatency + m_planner.LeastPreparation());
  return RunGraph(m_planner, options, network, m_log);
}

}  // namespace railyard
