#pragma once

#include <string>
#include <vector>

#include "astra/analysis/fabric-facts.h"
#include "astra/records/run-report.h"

namespace railyard {

inline constexpr const char* kReportDataName = "report.json";
inline constexpr int kReportDataFormat = 1;

/// The text of report.json: all that the page shows of one run, in a size that does not grow with
/// it. It leaves out what may differ between runs with the same results.
/// `flags` are the words of a command that names the run's inputs.
std::string FormatReportData(const RunReport& report, const FabricFacts& fabric,
                             const std::vector<std::string>& flags);

}  // namespace railyard
