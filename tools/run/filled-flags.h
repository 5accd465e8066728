#pragma once

#include <filesystem>
#include <optional>

#include "astra/simulation/scenario.h"
#include "common/flags.h"
#include "common/log.h"

namespace railyard {

/// A result folder stands for its scenario file.
std::filesystem::path ScenarioPathOf(const std::filesystem::path& fileOrFolder);

/// A command's flags, over those of the scenario file that it repeats, if any.
struct FilledFlags {
  /// Gives the file's warnings.
  FilledFlags(const Flags& given, const std::optional<std::filesystem::path>& scenarioFile,
              Assignments variables, Log& log);

  Flags flags;
  /// The AS_* variables, which a file leaves no say.
  Assignments environment;
  /// Whether one of the given keys says where an output goes.
  bool namesOutput;
  /// The outputs that keys name are an earlier run's, and must be left alone.
  bool namesEarlierOutputs = false;
};

}  // namespace railyard
