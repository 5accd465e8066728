#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "astra/workload/training/simai-workload.h"

namespace railyard {

/// The GPUs that a workload is to run on.
struct Machine {
  std::uint32_t ranks = 1;
  std::uint32_t gpusPerServer = 1;
  /// The topology has other GPUs too.
  bool isShare = false;

  /// For people: "the topology's 32 GPUs".
  std::string Describe() const;
};

/// Groups of `size` members, `stride` apart.
struct GroupShape {
  std::string_view name;
  std::uint32_t size = 1;
  std::uint32_t stride = 1;

  bool operator<(const GroupShape& other) const {
    return std::tie(name, size, stride) < std::tie(other.name, other.size, other.stride);
  }
};

/// "TP", "DP", "EP", "DP_EP" or "CP".
std::string_view GroupNameOf(const SimaiStep& step, Phase phase);

Dimensions DimensionsOf(const SimaiWorkload& workload, std::uint32_t row, Phase phase);

/// Throws InputError unless the machine divides into model-parallel groups.
void CheckModelParallelSize(const SimaiWorkload& workload, const Machine& machine);

/// The groups of a step that involves some dimension. Throws InputError if the machine does not
/// divide into them.
GroupShape GroupShapeOf(const SimaiWorkload& workload, const Machine& machine, std::uint32_t row,
                        Phase phase);

}  // namespace railyard
