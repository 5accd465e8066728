#pragma once

#include <cstdint>
#include <string>

#include "astra/backends/analytical/server-hardware.h"
#include "common/collective-kind.h"
#include "common/error.h"

namespace railyard {

/// How a job's GPUs are divided.
struct Parallelism {
  std::uint32_t gpus = 1;
  std::uint32_t gpusPerServer = 1;
  std::uint32_t tp = 1;
  std::uint32_t pp = 1;
  std::uint32_t ep = 1;
  std::uint32_t dp = 1;
};

enum class GroupKind : std::uint8_t { Tp, Dp, Ep, DpEp };

/// A collective of a workload that has bytes, and a group of more than one rank.
struct RowCollective {
  CollectiveKind kind = CollectiveKind::AllReduce;
  GroupKind group = GroupKind::Tp;
  std::uint32_t ranks = 0;
  std::uint64_t bytes = 0;
  Location where;

  double NanosecondsAt(double busGibPerSecond) const {
    return static_cast<double>(bytes) / kBytesPerGib / busGibPerSecond * 1e9 *
           BusFactor(kind, ranks);
  }
};

/// Where the analytical mode gets its times.
class CollectiveCost {
 public:
  virtual ~CollectiveCost() = default;

  virtual double Nanoseconds(const RowCollective& collective) = 0;
  /// The bandwidth between two pipeline stages.
  virtual double PipelineGibPerSecond() const = 0;
};

}  // namespace railyard
