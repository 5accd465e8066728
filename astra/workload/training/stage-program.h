#pragma once

#include <cstdint>

#include "astra/workload/training/iteration-rows.h"
#include "astra/workload/training/pipeline-operations.h"
#include "astra/workload/training/pipeline-options.h"
#include "astra/workload/training/training-loop.h"

namespace railyard {

/// What all the stages of a pipeline share.
struct Pipeline {
  const SimaiWorkload& workload;
  IterationRows rows;
  PipelineShape shape;
  GradientOverlap overlap = GradientOverlap::Rows;
};

/// One iteration of a stage. The loop lists no collectives: they are in `operations`.
TrainingLoop WriteStage(const Pipeline& pipeline, std::uint32_t stage,
                        PipelineOperations& operations);

}  // namespace railyard
