#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "common/collective-kind.h"
#include "common/data-type.h"

namespace railyard {

enum class EntryKind : std::uint8_t {
  Collective,
  Send,
  Receive,
  Wait,
  /// Stands for the batched sends and receives before it.
  Batch,
  Compute,
  /// Takes no time, but may carry dependencies.
  Nothing,
};

/// What a trace can ask for, under the name that PARAM reports.
struct TraceOperation {
  std::string_view name;
  EntryKind kind = EntryKind::Nothing;
  CollectiveKind collective = CollectiveKind::AllReduce;

  bool IsPointToPoint() const { return kind == EntryKind::Send || kind == EntryKind::Receive; }
  bool Communicates() const { return kind == EntryKind::Collective || IsPointToPoint(); }
  bool Is(CollectiveKind other) const {
    return kind == EntryKind::Collective && collective == other;
  }
  bool HasRoot() const { return kind == EntryKind::Collective && IsRooted(collective); }
  bool HasSize() const { return Communicates() && !Is(CollectiveKind::Barrier); }
};

inline constexpr TraceOperation kComputeOperation = {"compute", EntryKind::Compute};
inline constexpr TraceOperation kNoOperation = {"nothing"};

std::span<const TraceOperation> TraceOperations();

/// By any of the spellings of PARAM and PyTorch; null for an unknown name.
const TraceOperation* FindTraceOperation(std::string_view name);

/// By any of PyTorch's names: "float32", "Float", "long int", "c10::BFloat16".
std::optional<DataType> TensorTypeNamed(std::string_view name);

}  // namespace railyard
