#pragma once

#include <string>
#include <vector>

#include "tools/calibrate/hardware-runs.h"

namespace railyard {

struct SimulatedPoint {
  double timeUs = 0;
  std::string algorithm;
};

/// By run and point.
using SimulatedRuns = std::vector<std::vector<SimulatedPoint>>;

/// Runs on real hardware, and the same runs under some models.
struct HardwareComparison {
  MeasuredRuns measured;
  /// NCCL's comes first, if it is among them.
  std::vector<std::string> models;
  /// By model.
  std::vector<SimulatedRuns> simulated;
  /// Under NCCL's model, each with constants fitted to the other runs; empty if there was no fit.
  SimulatedRuns leftOutOfFit;
  /// For as many plateaus as were simulated.
  std::vector<SimulatedPoint> plateaus;
};

/// Each run's median and worst error in time, the percentiles over all runs, the plateaus, and what
/// was left out.
std::string FormatErrorTable(const HardwareComparison& comparison);
/// How many runs and plateaus were left out, for each reason.
std::string CountLeftOutRuns(const MeasuredRuns& measured);
/// A row for each point and model.
std::string FormatErrorsCsv(const HardwareComparison& comparison);
std::string FormatPlateausCsv(const HardwareComparison& comparison);
/// A row for each run or plateau that was left out, with the reason.
std::string FormatLeftOutCsv(const MeasuredRuns& measured);
/// An SVG file with each run's bus bandwidth by size.
std::string FormatBandwidthCurves(const HardwareComparison& comparison);

}  // namespace railyard
