#include "astra/system/graph-job.h"

#include <utility>

#include "astra/system/packet-level-network.h"
#include "astra/system/work-limits.h"

namespace railyard {
namespace {

CollectivePlanner PlanWithinLimits(const TaskGraph& graph, const Cluster& cluster,
                                   const AlgorithmSelector& selector, CollectiveModel model,
                                   Log& log) {
  RequireWithinLimits(graph, model == CollectiveModel::Nccl);
  return {graph, cluster, selector, log};
}

RunOptions RunOptionsOf(const JobOptions& options, const Cluster& cluster) {
  // Real processes pay their own latency, and NCCL's is in its plans.
  const bool addsLatency = !cluster.ownRank && options.collectives.model == CollectiveModel::Simai;
  // Processes keep to the order of the program, as does a GPU's stream.
  return {.scheduling = cluster.ownRank ? SchedulingPolicy::Fifo
                                        : options.scheduling.value_or(SchedulingPolicy::Fifo),
          .sendLatency = addsLatency ? options.collectives.simaiSendLatency : 0,
          .timeEveryRank = options.timeEveryRank,
          .checkResults = options.checkResults,
          .slowGpus = options.slowGpus,
          .timelineRanks = options.timelineRanks};
}

}  // namespace

GraphJob::GraphJob(const TaskGraph& graph, const Cluster& cluster, const JobOptions& options,
                   Log& log)
    : m_log(log),
      m_options(RunOptionsOf(options, cluster)),
      m_selector(MakeSelector(cluster, options.collectives, log)),
      m_planner(PlanWithinLimits(graph, cluster, *m_selector, options.collectives.model, log)) {
  m_selector->ReviewChoices(options.checkResults || cluster.ownRank.has_value(), log);
  options.slowGpus.WarnOfIdle(graph, log);
}

GraphResult GraphJob::Run(NetworkApi& network, JobProgress* progress,
                          std::optional<JobSequence> sequence) const {
  RunOptions options = m_options;
  options.progress = progress;
  options.sequence = std::move(sequence);
  if (PacketLevelNetwork* packets = AsPacketLevel(network)) {
    packets->PromiseSendDelay(options.sendLatency + m_planner.LeastPreparation());
  }
  return RunGraph(m_planner, options, network, m_log);
}

}  // namespace railyard
