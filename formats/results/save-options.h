#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "astra/simulation/scenario.h"
#include "common/flags.h"

namespace railyard {

/// Where and how a run's results are saved.
struct SaveOptions {
  /// Empty for a new one under results/.
  std::filesystem::path folder;
  bool writesReport = true;
  /// For summary.json: the command as it was typed.
  std::vector<std::string> command;
  /// Files that confs name go into the folder too.
  bool keepsFilesInFolder = false;
  /// Where a replay's described ranks get PARAM's files; empty for nowhere.
  std::filesystem::path replayedTracesFolder;
  /// Called just before the first file is opened.
  std::function<void()> onOpening;
};

/// -o, --no-report and --quiet, and for a replay --output-path and --output-ranks.
void DeclareSaveFlags(std::string_view command, Flags& flags);
/// Also tells `scenario` which ranks to describe.
SaveOptions ReadSaveFlags(const Flags& flags, Scenario& scenario);

}  // namespace railyard
