#include "cli/flags/scenario-operand.h"

#include <algorithm>

#include <fmt/core.h>

#include "astra/simulation/scenario-file.h"
#include "astra/simulation/scenario-flags.h"
#include "common/flag-values.h"
#include "common/words.h"
#include "formats/results/save-options.h"

namespace railyard {
namespace {

std::filesystem::path ScenarioPathOf(const std::filesystem::path& operand) {
  std::error_code unknown;
  return is_directory(operand, unknown) ? operand / kScenarioFileName : operand;
}

}  // namespace

std::optional<std::filesystem::path> FindScenarioFile(const std::vector<std::string>& words) {
  Flags ofRun("");
  DeclareScenarioFlags("run", ofRun);
  DeclareSaveFlags("run", ofRun);
  for (std::size_t i = 2; i < words.size(); ++i) {
    if (words[i].starts_with('-')) {
      const Flag* flag = ofRun.Find(words[i]);
      if (flag != nullptr && !flag->valueName.empty()) ++i;
      continue;
    }
    const std::filesystem::path path = ScenarioPathOf(words[i]);
    const std::string extension = ToLower(path.extension().string());
    if (extension == ".yaml" || extension == ".yml") return path;
  }
  return std::nullopt;
}

FilledFlags::FilledFlags(const CommandLine& line, Log& log)
    : flags(line), environment(ReadEnvironment()) {
  const std::vector<std::string>& operands = line.Operands();
  if (operands.empty()) return;
  if (operands.size() > 1) {
    line.Fail(fmt::format("found {} and {}, expected one scenario and flags", Quoted(operands[0]),
                          Quoted(operands[1])));
  }
  const ScenarioFile file(ScenarioPathOf(operands[0]));
  file.Fill(flags);
  file.WarnOfChanges(log);
  namesEarlierOutputs =
      file.IsOfRun() && std::ranges::none_of(line.Values("--set"), [](const Fields& value) {
        return ScenarioFile::NamesOutput(value.Peek());
      });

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
