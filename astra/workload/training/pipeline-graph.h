#pragma once

#include "astra/workload/training/pipeline-options.h"
#include "astra/workload/training/training-graph.h"

namespace railyard {

/// One iteration of a workload with a transformer policy, as Megatron runs it: a program for each
/// stage. Throws InputError for a workload that does not fit the machine or the schedule.
TrainingGraph BuildPipelineGraph(const SimaiWorkload& workload, const Machine& machine,
                                 const PipelineOptions& asked, std::uint64_t seed, Log& log);

}  // namespace railyard
