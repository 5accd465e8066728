#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "common/collective-kind.h"
#include "common/error.h"

namespace railyard {

/// A run of nccl-tests on a real cluster.
struct HardwareRun {
  struct Point {
    std::uint64_t bytes = 0;
    double measuredUs = 0;
  };

  Location where;
  std::string id;
  std::string hardware;
  std::uint32_t gpus = 0;
  std::uint32_t gpusInADomain = 0;
  double nvlinkGbps = 0;
  /// All of a GPU's ports together; 0 for a run in one NVLink domain.
  double nicGbps = 0;
  CollectiveKind kind = CollectiveKind::AllReduce;
  /// "KEY=VALUE" each.
  std::vector<std::string> settings;
  std::vector<Point> points;
};

/// The runs in a folder's runs.csv that have a score_from_bytes, each with its points in points.csv
/// from that size to `mostBytes`. Runs that are left with none are left out.
std::vector<HardwareRun> ReadScoredRuns(const std::filesystem::path& folder,
                                        std::uint64_t mostBytes);

}  // namespace railyard
