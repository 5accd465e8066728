#pragma once

#include <filesystem>

#include "astra/workload/training/model-shape.h"

namespace railyard {

/// Reads a model's config.json. Throws InputError for an architecture that ModelShape cannot hold.
ModelShape ReadHuggingFaceConfig(const std::filesystem::path& path);

}  // namespace railyard
