#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "common/log.h"
#include "tools/calibrate/hardware-report.h"
#include "tools/calibrate/stock-fit.h"

// How `railyard validate` simulates a measured run. After an interrupt, each gives no points.

namespace railyard {

/// The stock profile of the run's hardware, with what its settings change.
HardwareProfile ProfileOfRun(const HardwareRun& run, Log& log);

std::vector<SimulatedPoint> SimulateRun(const HardwareRun& run, const std::string& model, Log& log,
                                        const std::stop_token& stop);
/// Under NCCL's model, with the constants of `profile` that the run's settings do not give.
std::vector<SimulatedPoint> SimulateRun(const HardwareRun& run, const HardwareProfile& profile,
                                        Log& log, const std::stop_token& stop);
/// `simulated` is what SimulateRun gave under NCCL's model.
LinearRun LineariseRun(const HardwareRun& run, const std::vector<SimulatedPoint>& simulated,
                       Log& log, const std::stop_token& stop);

/// From the slope between two smaller sizes where the time grows linearly, and else fast-forwarded.
std::vector<SimulatedPoint> SimulatePlateau(const Plateau& plateau, Log& log,
                                            const std::stop_token& stop);

/// Roughly how long SimulateRun, LineariseRun and SimulatePlateau take.
double SecondsOfRun(const HardwareRun& run);
double SecondsOfLinearising(const HardwareRun& run);
double SecondsOfPlateau(const Plateau& plateau);

}  // namespace railyard
