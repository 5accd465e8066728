#pragma once

#include <functional>
#include <string>
#include <vector>

#include "astra/simulation/scenario.h"
#include "common/log.h"
#include "tools/check/check-facts.h"

namespace railyard {

/// Files that one command would take together.
struct FileCombination {
  std::vector<std::string> paths;
  /// Does all that the command does before it simulates, and throws InputError as it would.
  std::function<void(Log& log)> check;
};

/// Each workload, flow file and trace on the topology with the files that configure it, and each
/// workload with a busbw file. `options` give the model, if it was named, and the settings.
/// Where it is unclear what goes with what, there is none, and `log` gets a warning.
std::vector<FileCombination> CombineFiles(const std::vector<CheckedFile>& files,
                                          const Scenario& options, Log& log);

}  // namespace railyard
