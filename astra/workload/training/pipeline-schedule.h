#pragma once

#include <cstdint>
#include <vector>

namespace railyard {

enum class PipelineSchedule : std::uint8_t { GPipe, OneForwardOneBackward, Interleaved };

/// The model is cut into stages × chunks pieces, and piece i belongs to stage i mod `stages`.
struct PipelineShape {
  PipelineSchedule schedule = PipelineSchedule::OneForwardOneBackward;
  std::uint32_t stages = 1;
  /// Under the interleaved schedule, a multiple of `stages`.
  std::uint32_t microBatches = 1;
  /// More than 1 only under the interleaved schedule.
  std::uint32_t chunks = 1;
};

/// One micro-batch going through one of a stage's chunks.
struct Pass {
  bool isForward = true;
  std::uint32_t microBatch = 0;
  std::uint32_t chunk = 0;
};

/// A stage's passes, in the order in which it runs them.
std::vector<Pass> PassesOf(const PipelineShape& shape, std::uint32_t stage);

}  // namespace railyard
