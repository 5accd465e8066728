#include <iostream>

#include <fmt/core.h>

#include "astra/simulation/presets.h"
#include "cli/shell/command.h"

namespace railyard {
namespace {

ExitStatus ListPresets(const CommandLine& /*line*/) {
  for (const PresetKind& kind : PresetKinds()) {
    const std::vector<std::string> names = kind.Names();
    if (names.empty()) {
      throw InputError({kind.Path().string()}, "no preset is here, expected a whole installation");
    }
    std::cout << fmt::format("For {}, in {}:\n", kind.taker, kind.Path().string());
    for (const std::string& name : names) std::cout << "  " << name << '\n';
  }
  return ExitStatus::Done;
}

}  // namespace

Command PresetsCommand() {
  return {"presets", "", "Lists the topologies, workloads and other inputs that go by a name.",
          [](CommandLine& /*line*/) {}, ListPresets};
}

}  // namespace railyard
