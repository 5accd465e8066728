#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "astra/records/job-record.h"
#include "astra/records/layer-table.h"
#include "astra/system/backend.h"
#include "astra/workload/graph/placement.h"
#include "astra/workload/graph/task-graph.h"
#include "astra/workload/training/simai-workload.h"
#include "common/log.h"
#include "common/settings.h"

namespace railyard {

class GraphJob;
class JobProgress;

/// A workload, and where and when it is to run.
struct JobRequest {
  SimaiWorkload workload;
  std::string name;
  /// Jobs share one where they can, since it may list every GPU of the cluster.
  std::shared_ptr<const Placement> placement = std::make_shared<const Placement>();
  /// Without it, the placement's file, the workload's header or the cluster decides.
  std::optional<std::uint32_t> gpus;
  Picoseconds start = 0;
};

/// The jobs that share a cluster.
struct TrainingPlan {
  std::vector<JobRequest> jobs;
  std::uint32_t iterations = 1;
  /// Keeps SimAI's loop and its faults. Otherwise the stages of a pipeline run as Megatron's do.
  bool asInSimai = true;
  std::uint64_t seed = 1;
};

/// Training iterations of SimAI workloads on a cluster.
class TrainingJob {
 public:
  static void DeclareKeys(Settings& settings);

  /// Reads the job's keys, gives every warning, and throws InputError for a job that cannot run.
  /// Only `log` must outlive the job.
  TrainingJob(TrainingPlan plan, const Cluster& cluster, Settings& settings, Log& log);
  /// One iteration of one workload, as in SimAI.
  TrainingJob(const SimaiWorkload& workload, const Cluster& cluster, Settings& settings, Log& log);
  ~TrainingJob();

  std::uint32_t Jobs() const;
  /// Of all the jobs, on the cluster's GPUs.
  const TaskGraph& Graph() const;
  /// The payload of all the chunks that a whole run sends.
  std::uint64_t PlannedBytes() const;

  const GraphJob& Placed() const;

  /// Times the jobs from `first` on, each with the others left out, and Run then reports their
  /// slowdowns. Gives the first job that is still to be timed, which needs a fresh network.
  std::uint32_t RunAlone(std::uint32_t first, Backend& network, JobProgress* progress = nullptr);
  JobRecord Run(NetworkApi& network, JobProgress* progress = nullptr);
  /// The times of a job's rank 0 in the last run.
  LayerTable Layers(std::uint32_t job = 0) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> m_parts;
};

}  // namespace railyard
