#pragma once

#include <string>

#include "common/log.h"
#include "tools/study/study-results.h"

namespace railyard {

/// An SVG file of the study's metrics, with their confidence intervals. The first axis runs along
/// x, the second tells the series apart, and each combination of the others has a panel.
std::string DrawStudy(const Study& study, const StudyResults& results, Log& log);

}  // namespace railyard
