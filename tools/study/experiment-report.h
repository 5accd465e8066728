#pragma once

#include <string>
#include <vector>

#include "tools/study/measurements.h"
#include "tools/study/verdict.h"

namespace railyard {

/// For the terminal: our numbers beside the published ones, their sources, and the verdicts.
std::string FormatComparison(const Experiment& experiment, const Measurements& measurements,
                             const std::vector<Verdict>& verdicts);
std::string FormatNumbersCsv(const Experiment& experiment, const Measurements& measurements);
std::string FormatFindingsCsv(const std::vector<Verdict>& verdicts);
std::string FormatFigure(const Experiment& experiment, const Measurements& measurements);

}  // namespace railyard
