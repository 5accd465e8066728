#pragma once

#include <filesystem>

#include "tools/study/experiment.h"

namespace railyard {

/// Reads the format of docs/studies.md. Throws InputError.
Experiment ReadExperiment(const std::filesystem::path& path, bool isShort);

}  // namespace railyard
