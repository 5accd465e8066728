#include "cli/flags/scenario-operand.h"

#include <fmt/core.h>

#include "astra/simulation/scenario-flags.h"
#include "common/words.h"
#include "formats/results/save-options.h"

namespace railyard {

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

FilledFlags FillFlags(const CommandLine& line, Log& log) {
  const std::vector<std::string>& operands = line.Operands();
  if (operands.size() > 1) {
    line.Fail(fmt::format("found {} and {}, expected one scenario and flags", Quoted(operands[0]),
                          Quoted(operands[1])));
  }
  std::optional<std::filesystem::path> file;
  if (!operands.empty()) file = ScenarioPathOf(operands[0]);
  return {line, file, ReadEnvironment(), log};
}

}  // namespace railyard
