#pragma once

#include <cstdint>
#include <vector>

#include "astra/records/job-record.h"
#include "astra/system/collective-planner.h"
#include "astra/system/graph-runner.h"
#include "astra/system/job-recorder.h"
#include "astra/system/network-api.h"
#include "astra/system/unfinished-run.h"

namespace railyard {

// What running a task graph needs when each rank is a process of its own.

/// Throws InputError in the first process unless all were given the same job.
void CheckSameJob(const CollectivePlanner& planner, const RunOptions& options, NetworkApi& network);

/// Processes cannot see each other's queues. They agree by taking a stream's collectives in the
/// order of the program, as NCCL does.
std::vector<TaskId> ProgramOrder(const TaskGraph& graph, std::uint32_t rank, std::uint32_t stream);

/// What a process knows of a run that has ended.
struct RankFindings {
  JobRecorder& recorder;
  CheckRecord& check;
  Picoseconds& end;
  /// The collectives that its ranks have started and not finished.
  std::vector<Wait>& waits;
};

/// Adds the findings of all other processes to those of the first.
void GatherFindings(const RankFindings& findings, const TaskGraph& graph, NetworkApi& network);

}  // namespace railyard
