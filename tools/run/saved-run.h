#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "astra/simulation/simulate.h"
#include "formats/results/save-options.h"

namespace railyard {

struct SavedRun {
  Result result;
  /// The folder, and then the files that went elsewhere. Empty unless this is the first process.
  std::vector<std::string> places;
};

/// Simulates a scenario and writes its result folder, with the report and scenario.yaml. Nothing is
/// written unless all input is accepted, and no input or file of the user's is replaced.
SavedRun SimulateIntoFolder(const Scenario& scenario, const SaveOptions& options, Log& log,
                            const std::stop_token& stop = {});

}  // namespace railyard
