#pragma once

#include <string>
#include <vector>

#include "astra/experiments/hardware-runs.h"

namespace railyard {

struct SimulatedPoint {
  double timeUs = 0;
  std::string algorithm;
};

/// Runs on real hardware, and the same runs under some models.
struct HardwareComparison {
  std::vector<HardwareRun> runs;
  std::vector<std::string> models;
  /// By model, run and point.
  std::vector<std::vector<std::vector<SimulatedPoint>>> simulated;
};

/// Each run's median and worst error in time, and the percentiles over all runs.
std::string FormatErrorTable(const HardwareComparison& comparison);
/// A row for each point and model.
std::string FormatErrorsCsv(const HardwareComparison& comparison);
/// An SVG file with each run's bus bandwidth by size.
std::string FormatBandwidthCurves(const HardwareComparison& comparison);

}  // namespace railyard
