#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/log.h"
#include "formats/results/folder-index.h"

namespace railyard {

/// Runs this program with `arguments` in `folder`, and gives its exit status as a shell would. Its
/// output and errors go to kSubcommandOutputName there. It does not see the AS_* variables, is told
/// of an interrupt, and never outlives this process.
int RunSubcommand(std::vector<std::string> arguments, const std::filesystem::path& folder);

/// Logs the warnings in a subcommand's output.
void PassOnWarnings(const std::string& output, Log& log);

}  // namespace railyard
