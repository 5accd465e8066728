#pragma once

#include <filesystem>

#include "astra/experiments/experiment.h"
#include "cli/command.h"
#include "cli/console.h"

namespace railyard {

/// Passes on the warnings of the case's commands, and all the output of one that fails.
ExitStatus RunExperimentCase(const ExperimentCase& each, bool stopsEarly,
                             const std::filesystem::path& folder, Console& console);

}  // namespace railyard
