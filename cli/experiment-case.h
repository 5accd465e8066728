#pragma once

#include <filesystem>

#include "cli/shell/command.h"
#include "cli/shell/console.h"
#include "tools/study/experiment.h"

namespace railyard {

/// Passes on the warnings of the case's commands, and all the output of one that fails.
ExitStatus RunExperimentCase(const ExperimentCase& each, bool stopsEarly,
                             const std::filesystem::path& folder, Console& console);

}  // namespace railyard
