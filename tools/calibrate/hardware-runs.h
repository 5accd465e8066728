#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/collective-kind.h"
#include "common/error.h"
#include "common/log.h"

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
  /// Without it, the hardware's nominal rate.
  std::optional<double> nvlinkGbps;
  /// Of one port; 0 for a run in one NVLink domain.
  double portGbps = 0;
  std::uint32_t portsOfANic = 1;
  std::uint32_t nicsInADomain = 0;
  CollectiveKind kind = CollectiveKind::AllReduce;
  /// Conf keys and NCCL's variables.
  std::map<std::string, std::string> settings;
  std::optional<std::uint32_t> iterations;
  std::vector<Point> points;
};

/// The bandwidth that a collective reaches at a size too large to simulate packet by packet.
struct Plateau {
  /// Has one point.
  HardwareRun run;
  /// From this size up NCCL cuts the buffer into the same chunks, so the time grows in a straight
  /// line. It is 0 for a ring or a chain, whose chunks go on growing.
  std::uint64_t linearFromBytes = 0;
};

struct LeftOutRun {
  std::string id;
  std::string reason;
  /// What the file says of it.
  std::string note;
};

struct MeasuredRuns {
  std::vector<HardwareRun> scored;
  std::vector<LeftOutRun> leftOut;
  std::vector<Plateau> plateaus;
  std::vector<LeftOutRun> leftOutPlateaus;
};

struct RunSelection {
  /// A part of the names.
  std::string only;
  std::uint64_t mostBytes = std::numeric_limits<std::uint64_t>::max();
  std::uint32_t mostPlateauServers = std::numeric_limits<std::uint32_t>::max();
};

/// Reads a folder's runs.csv and points.csv and, where it has them, more-runs.csv, more-points.csv
/// and plateaus.csv. A run is scored from its score_from_bytes up. Warns of points of no run.
MeasuredRuns ReadMeasuredRuns(const std::filesystem::path& folder, const RunSelection& selection,
                              Log& log);

}  // namespace railyard
