#include "cli/flags/scenario-operand.h"

#include <algorithm>

#include "astra/simulation/scenario-file.h"
#include "common/words.h"

namespace railyard {

std::optional<std::filesystem::path> FindScenarioFile(const std::vector<std::string>& words,
                                                      const std::vector<Flags>& flags) {
  for (std::size_t i = 2; i < words.size(); ++i) {
    const auto takesValue = [&](const Flags& ofCommand) {
      const Flag* flag = ofCommand.Find(words[i]);
      return flag != nullptr && !flag->valueName.empty();
    };
    if (words[i].starts_with('-')) {
      if (std::ranges::any_of(flags, takesValue)) ++i;
      continue;
    }
    const std::string extension = ToLower(ScenarioFile::PathOf(words[i]).extension().string());
    if (extension == ".yaml" || extension == ".yml") return words[i];
  }
  return std::nullopt;
}

}  // namespace railyard
