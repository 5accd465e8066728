#pragma once

#include <cstdint>
#include <vector>

#include "astra/workload/training/simai-workload.h"
#include "common/log.h"

namespace railyard {

/// From `begin` to before `end`.
struct RowRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::uint32_t Size() const { return end - begin; }
};

/// What a workload's rows are to a stage: some run once in an iteration, and those between them are
/// its micro-batches, written out one after another. docs/training.md gives the rules.
struct IterationRows {
  RowRange opening;
  RowRange body;
  RowRange closing;
  std::uint32_t microBatches = 1;
  /// The body does not repeat, so each micro-batch does a share of every row in it.
  bool isShared = false;

  RowRange MicroBatch(std::uint32_t index) const;
};

IterationRows DivideRows(const SimaiWorkload& workload, Log& log);

/// At least one. The embedding goes with the first, and the output with the last.
std::vector<RowRange> LayersOf(const SimaiWorkload& workload, RowRange microBatch);

/// False for the embedding, the output and the loss on stages that do not hold them.
bool RunsOnStage(const SimaiRow& row, std::uint32_t stage, std::uint32_t stages);

/// Whether a row outside the body belongs to the optimiser, which needs the reduced gradients.
bool IsUpdate(const SimaiRow& row);

/// ZeRO 3's all-gather of a layer's weights, before a pass goes through the layer.
bool GathersWeights(const SimaiRow& row, Phase phase);

}  // namespace railyard
