#pragma once

#include <string>
#include <vector>

#include "astra/records/run-report.h"

namespace railyard {

/// The few lines that tell a person how a run went. `places` are where its results are.
std::string FormatClosingSummary(const RunReport& report, const std::vector<std::string>& places);

}  // namespace railyard
