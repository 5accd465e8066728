#pragma once

#include <filesystem>
#include <string>

namespace railyard {

/// The text of a report.json for a result folder that has none, from its summary.json and its CSV
/// files. They hold no critical path, ideal times or queues over time. Throws InputError.
std::string RebuildReportData(const std::filesystem::path& folder);

}  // namespace railyard
