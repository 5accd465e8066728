#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/fields.h"

namespace railyard {

/// The GPUs that jobs are placed on.
struct ClusterShape {
  std::uint32_t gpus = 1;
  std::uint32_t gpusPerServer = 1;
  /// For each GPU, any number that stands for the first switch it has a link to. Empty if unknown.
  std::vector<std::uint32_t> leafOfGpu;
};

/// Which GPUs a job gets.
struct Placement {
  /// The job takes the first free ones, in rank order. Empty stands for all GPUs, ascending.
  std::vector<std::uint32_t> gpus;
  /// Whether servers that no other job has touched come first.
  bool prefersEmptyServers = true;
  /// The file that lists the GPUs. The job then takes exactly those.
  std::optional<Location> file;
};

/// GPUs and ranges of them, each below `gpus` and listed once.
Placement ReadPlacementFile(const std::string& path, std::uint32_t gpus);
/// The next word names a placement or a file. Throws InputError if it is neither.
Placement ReadPlacement(Fields name, const ClusterShape& shape, std::uint64_t seed);
std::vector<std::string> PlacementNames();
/// For the help.
std::string DescribePlacements();

struct GpuDemand {
  const Placement& placement;
  std::uint32_t ranks = 0;
};

/// For each job, the GPU of each rank. Throws InputError unless every rank gets a GPU of its own.
std::vector<std::vector<std::uint32_t>> PlaceJobs(const std::vector<GpuDemand>& jobs,
                                                  const ClusterShape& shape);

}  // namespace railyard
