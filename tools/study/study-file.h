#pragma once

#include <filesystem>

#include "tools/study/study.h"

namespace railyard {

/// Throws an InputError with the line and the cause.
Study ReadStudy(const std::filesystem::path& path);
/// The keys of such a file. Its paths start at `folder`, and `name` is its name unless it has one.
Study ReadStudy(const YamlValue& root, const std::filesystem::path& folder, std::string name);

}  // namespace railyard
