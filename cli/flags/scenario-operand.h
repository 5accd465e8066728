#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/flags.h"

namespace railyard {

/// The scenario file or result folder among the words of `railyard run`, which then runs the file's
/// command. `flags` are those of all the commands that a file may have.
std::optional<std::filesystem::path> FindScenarioFile(const std::vector<std::string>& words,
                                                      const std::vector<Flags>& flags);

}  // namespace railyard
