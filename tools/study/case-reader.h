#pragma once

#include <filesystem>
#include <vector>

#include "common/yaml/yaml-value.h"
#include "tools/study/experiment.h"

namespace railyard {

NamedTexts ReadConstants(const YamlValue& root, bool isShort);

/// A case for each combination of the variants. `folder` is the experiment's own.
std::vector<ExperimentCase> ReadCases(const YamlValue& root, bool isShort,
                                      const std::filesystem::path& folder);

}  // namespace railyard
