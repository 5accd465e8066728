#pragma once

#include <filesystem>
#include <functional>

#include "common/yaml/yaml-value.h"

namespace railyard {

/// Visits each row of a CSV file. A JSON file is one row of its numbers and booleans, with columns
/// such as "result.time_us".
void VisitResultRows(const std::filesystem::path& path,
                     const std::function<void(const NamedTexts&)>& visit, NamedTexts otherCells);

}  // namespace railyard
