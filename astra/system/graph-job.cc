#include "astra/system/graph-job.h"

#include <utility>

namespace railyard {

void GraphJob::DeclareKeys(Settings& settings) {
  settings.Declare({"AS_SEND_LAT", "6", "the wait before every chunk; a bare number is in us"});
  settings.Declare({"AS_NVLS_ENABLE", "0", "TP all-reduces of H100 and H800 GPUs use NVLS"});
  settings.Declare({"AS_PXN_ENABLE", "0", "rings cross NVLink to stay on their rail"});
  settings.Declare({"AS_NVLSTREE_ENABLE", "0", "has no effect, as in SimAI"});
  SlowGpus::DeclareKey(settings);
}

GraphJob::GraphJob(const TaskGraph& graph, const Cluster& cluster, RunOptions options,
                   Settings& settings, Log& log)
    : m_log(log),
      m_options(std::move(options)),
      m_selector({.nvls = settings.Flag("AS_NVLS_ENABLE"), .pxn = settings.Flag("AS_PXN_ENABLE")},
                 cluster.gpuType),
      m_planner(graph, cluster, m_selector, log) {
  // Real processes pay their own latency.
  if (!cluster.ownRank) m_options.sendLatency = settings.Duration("AS_SEND_LAT", kMicrosecond);
  m_options.slowGpus = SlowGpus(settings, graph.Ranks());
  m_options.slowGpus.WarnOfIdle(graph, log);
}

GraphResult GraphJob::Run(NetworkApi& network, std::optional<std::uint32_t> onlyJob) const {
  RunOptions options = m_options;
  options.onlyJob = onlyJob;
  return RunGraph(m_planner, options, network, m_log);
}

}  // namespace railyard
