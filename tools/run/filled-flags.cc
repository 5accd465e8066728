#include "tools/run/filled-flags.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "astra/simulation/scenario-file.h"
#include "common/flag-values.h"

namespace railyard {

std::filesystem::path ScenarioPathOf(const std::filesystem::path& fileOrFolder) {
  std::error_code unknown;
  return is_directory(fileOrFolder, unknown) ? fileOrFolder / kScenarioFileName : fileOrFolder;
}

FilledFlags::FilledFlags(const Flags& given,
                         const std::optional<std::filesystem::path>& scenarioFile,
                         Assignments variables, Log& log)
    : flags(given),
      environment(std::move(variables)),
      namesOutput(std::ranges::any_of(TextsOfFlag(given, "--set"), ScenarioFile::NamesOutput)) {
  if (!scenarioFile) return;
  const ScenarioFile file(*scenarioFile);
  file.Fill(flags);
  file.WarnOfChanges(log);
  namesEarlierOutputs = file.IsOfRun() && !namesOutput;

  const std::vector<std::string> assignments = TextsOfFlag(flags, "--set");
  std::vector<std::string> ignored;
  for (const auto& [name, value] : std::exchange(environment, {})) {
    if (std::ranges::count(assignments, fmt::format("{}={}", name, value)) == 0)
      ignored.push_back(name);
  }
  WarnOfIdleFlags(ignored, "from the environment on a scenario file; --set overrides its keys",
                  log);
}

}  // namespace railyard
