#pragma once

#include <filesystem>

#include "cli/shell/command-line.h"

namespace railyard {

void DeclareWorkloadFlag(CommandLine& line);
std::filesystem::path ReadFirstWorkloadFlag(const CommandLine& line);
/// For a command that takes one workload.
std::filesystem::path ReadWorkloadFlag(const CommandLine& line);

}  // namespace railyard
