#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "astra/results/run-report.h"

namespace railyard {

/// The text of summary.json. `files` are the names of the run's files in the result folder.
std::string FormatSummaryJson(const RunReport& report, const std::vector<std::string>& files);

/// Its member "causes".
std::string FormatCausesJson(const std::vector<Cause>& causes);

/// The names of the files that a summary.json lists; none if it is not one of ours.
std::vector<std::string> ReadSummaryFileNames(const std::filesystem::path& path);

}  // namespace railyard
