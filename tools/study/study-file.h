#pragma once

#include <filesystem>

#include "tools/study/study.h"

namespace railyard {

/// Throws an InputError with the line and the cause.
Study ReadStudy(const std::filesystem::path& path);

}  // namespace railyard
