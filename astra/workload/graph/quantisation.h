#pragma once

#include <cstdint>
#include <string_view>

#include "astra/workload/graph/task-graph.h"

namespace railyard {

/// PARAM's quantised communication, which sends float32 elements in fewer bits.
struct Quantisation {
  std::uint32_t bits = 32;
  /// An all-to-all is quantised in rows of this many elements, each with its own scale and bias.
  std::uint32_t rowElements = 32;
  /// An all_to_allv of fewer elements goes as it is. The default is PARAM's.
  std::uint64_t thresholdElements = 33'554'432;

  bool IsOn() const { return bits < 32; }
  static bool Covers(CollectiveKind kind);
  /// Whether the threshold keeps the collective of that name and size from being quantised.
  bool Spares(std::string_view collective, std::uint64_t bytes) const;

  /// Shrinks an operation on float32 elements, in groups of `groupSize`, to what it puts on the
  /// wire. False if it stays as it is.
  bool Shrink(Operation& operation, std::uint32_t groupSize) const;
};

}  // namespace railyard
