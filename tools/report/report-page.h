#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace railyard {

inline constexpr const char* kReportPageName = "report.html";

/// The page of one run, from the text of its report.json.
std::string FormatReportPage(std::string_view reportData);

/// The page of result folders, which it compares if there are several, or of one study's folder.
/// Throws InputError for a folder that is neither.
std::string FormatReportPage(const std::vector<std::filesystem::path>& folders);

}  // namespace railyard
