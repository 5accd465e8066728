#include "cli/experiment-case.h"

#include <fmt/format.h>

#include "cli/shell/interrupt.h"
#include "cli/subcommand-process.h"
#include "common/text-reader.h"

namespace railyard {

ExitStatus RunExperimentCase(const ExperimentCase& each, bool stopsEarly,
                             const std::filesystem::path& folder, Console& console) {
  for (const std::vector<std::string>& command : each.commands) {
    const auto status = static_cast<ExitStatus>(RunSubcommand(command, folder));
    if (WasInterrupted()) return ExitStatus::Interrupted;
    const std::string output = ReadTextFile(folder / kSubcommandOutputName);
    if (status != ExitStatus::Done && !(stopsEarly && status == ExitStatus::Unfinished)) {
      Console::Print(fmt::format("{}error: in {}, 'railyard {}' ended with status {}", output,
                                 folder.string(), fmt::join(command, " "),
                                 static_cast<int>(status)));
      return status;
    }
    PassOnWarnings(output, console.GetLog());
  }
  return ExitStatus::Done;
}

}  // namespace railyard
