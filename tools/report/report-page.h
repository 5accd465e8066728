#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/results/folder-index.h"

namespace railyard {

/// The page of one run, from the text of its report.json.
std::string FormatReportPage(std::string_view reportData);

/// The page of result folders, which it compares if there are several, or of one study's folder.
/// Throws InputError for a folder that is neither.
std::string FormatReportPage(const std::vector<std::filesystem::path>& folders);

}  // namespace railyard
