#include <iostream>

#include "astra/simulation/keys-page.h"
#include "astra/simulation/settings/plugins.h"
#include "cli/shell/command.h"
#include "common/flag-values.h"
#include "formats/results/outputs-page.h"

namespace railyard {
namespace {

void DeclareKeysFlags(CommandLine& line) {
  line.AddRepeatable({{"--plugin"}, "FILE.so", "also lists the keys of this plugin; repeatable"});
  line.Add({{"--outputs"}, "", "lists the result files and their columns instead"});
}

ExitStatus ListKeys(const CommandLine& line) {
  LoadPlugins(TextsOfFlag(line, "--plugin"));
  std::cout << (line.Has("--outputs") ? FormatOutputsPage() : FormatKeysPage());
  return ExitStatus::Done;
}

}  // namespace

Command KeysCommand() {
  return {"keys", "[--plugin FILE.so] [--outputs]",
          "Lists every conf key, with its default and its meaning.", DeclareKeysFlags, ListKeys};
}

}  // namespace railyard
