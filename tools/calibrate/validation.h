#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "common/log.h"
#include "tools/calibrate/hardware-report.h"

namespace railyard {

/// Simulates the comparison's measured runs, as far as `stop` lets it, and writes the curves and
/// the errors into the folder at `path`, or a new one under results/. With `leavesOneOut`, it also
/// predicts each run from a fit to the others, and writes the profiles of the fit to all. Gives a
/// line that says where the results are.
std::string CompareWithHardware(HardwareComparison& comparison, bool leavesOneOut,
                                const std::filesystem::path& path, Log& log,
                                const std::stop_token& stop);

}  // namespace railyard
