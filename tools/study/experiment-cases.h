#pragma once

#include <filesystem>
#include <vector>

#include "tools/study/case.h"

namespace railyard {

NamedTexts ReadConstants(const YamlValue& root, bool isShort);

/// A case for each combination of the variants. `folder` is the experiment's own.
std::vector<Case> ReadExperimentCases(const YamlValue& root, bool isShort,
                                      const std::filesystem::path& folder);

}  // namespace railyard
