#include "astra/workload/training/pipeline-schedule.h"

#include <algorithm>

namespace railyard {
namespace {

/// The forward passes that a stage runs before it alternates (Narayanan et al., SC 2021).
std::uint32_t WarmUpPasses(const PipelineShape& shape, std::uint32_t stage) {
  const std::uint32_t laterStages = shape.stages - stage - 1;
  if (shape.schedule == PipelineSchedule::GPipe) return shape.microBatches;
  if (shape.schedule == PipelineSchedule::OneForwardOneBackward) return laterStages;
  return 2 * laterStages + (shape.chunks - 1) * shape.stages;
}

/// As many micro-batches as there are stages go through one chunk, and then through the next.
Pass NthPass(const PipelineShape& shape, std::uint32_t n, bool isForward) {
  const std::uint32_t round = n / shape.stages;
  const std::uint32_t chunk = round % shape.chunks;
  return {.isForward = isForward,
          .microBatch = round / shape.chunks * shape.stages + n % shape.stages,
          .chunk = isForward ? chunk : shape.chunks - 1 - chunk};
}

}  // namespace

std::vector<Pass> PassesOf(const PipelineShape& shape, std::uint32_t stage) {
  const std::uint32_t eachWay = shape.microBatches * shape.chunks;
  const std::uint32_t warmUp = std::min(WarmUpPasses(shape, stage), eachWay);
  std::vector<Pass> passes;
  for (std::uint32_t n = 0; n < eachWay + warmUp; ++n) {
    if (n < eachWay) passes.push_back(NthPass(shape, n, true));
    if (n >= warmUp) passes.push_back(NthPass(shape, n - warmUp, false));
  }
  return passes;
}

}  // namespace railyard
