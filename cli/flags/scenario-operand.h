#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/flags/command-line.h"
#include "common/log.h"
#include "tools/run/filled-flags.h"

namespace railyard {

// `railyard run SCENARIO.yaml [FLAG...]` runs the file's command, with the file as its operand.

/// The scenario file, or the result folder's, among the words of `railyard run`.
std::optional<std::filesystem::path> FindScenarioFile(const std::vector<std::string>& words);

/// The flags of `line`, over those of the scenario file that is its operand, if it has one.
FilledFlags FillFlags(const CommandLine& line, Log& log);

}  // namespace railyard
