#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "astra/records/job-record.h"
#include "astra/records/layer-table.h"
#include "astra/system/network-api.h"
#include "astra/workload/placement.h"
#include "astra/workload/simai-workload.h"
#include "astra/workload/task-graph.h"
#include "common/log.h"
#include "common/settings.h"

namespace railyard {

/// A workload, and where and when it is to run.
struct JobRequest {
  SimaiWorkload workload;
  std::string name;
  Placement placement;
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

  /// Times one job with the others left out. Run then reports its slowdown.
  void RunAlone(std::uint32_t job, NetworkApi& network);
  JobRecord Run(NetworkApi& network);
  /// The times of a job's rank 0 in the last run.
  LayerTable Layers(std::uint32_t job = 0) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> m_parts;
};

}  // namespace railyard
