#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "astra/simulation/scenario.h"
#include "cli/flags/command-line.h"
#include "common/log.h"

namespace railyard {

// `railyard run SCENARIO.yaml [FLAG...]` runs the file's command, with the file as its operand.

/// The scenario file, or the result folder's, among the words of `railyard run`.
std::optional<std::filesystem::path> FindScenarioFile(const std::vector<std::string>& words);

/// A command's flags, over those of the scenario file that it repeats, if any.
struct FilledFlags {
  /// Gives the file's warnings.
  FilledFlags(const CommandLine& line, Log& log);

  Flags flags;
  /// The AS_* variables, which a file leaves no say.
  Assignments environment;
  /// The outputs that keys name are an earlier run's, and must be left alone.
  bool namesEarlierOutputs = false;
};

}  // namespace railyard
