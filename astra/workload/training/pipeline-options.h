#pragma once

#include <cstdint>

#include "astra/workload/training/pipeline-schedule.h"
#include "astra/workload/training/rank-grid.h"
#include "astra/workload/training/simai-workload.h"
#include "common/settings.h"

namespace railyard {

/// When the collectives of the weight-gradient column start.
enum class GradientOverlap : std::uint8_t {
  Off,      ///< when the stage's backward passes are over
  Rows,     ///< when the backward pass reaches their rows
  Buckets,  ///< the same, but a reduction of all the gradients goes layer by layer
};

struct PipelineOptions {
  PipelineSchedule schedule = PipelineSchedule::OneForwardOneBackward;
  /// Of each stage, under the interleaved schedule.
  std::uint32_t chunks = 1;
  GradientOverlap overlap = GradientOverlap::Rows;
  RankOrder order = kMegatronOrder;
  double expertSkew = 0;
  std::uint64_t seed = 1;
};

void DeclarePipelineKeys(Settings& settings);
/// Reads only the keys that bear on `workload`.
PipelineOptions ReadPipelineOptions(const SimaiWorkload& workload, Settings& settings,
                                    std::uint64_t seed);

}  // namespace railyard
