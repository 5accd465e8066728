#pragma once

#include <filesystem>

#include "astra/collectives/msccl/msccl-program.h"

namespace railyard {

/// Throws InputError for a file that is malformed, deadlocks or computes a wrong result.
MscclProgram ReadMscclXml(const std::filesystem::path& path);

}  // namespace railyard
