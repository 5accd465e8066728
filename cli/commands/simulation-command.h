#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/shell/command.h"
#include "cli/shell/console.h"
#include "cli/shell/rank-process.h"
#include "formats/results/save-options.h"

namespace railyard {

/// The flags of run, flows, bench or replay.
void DeclareSimulationCommand(std::string_view command, CommandLine& line);

/// One of those commands: from its flags to a scenario, and from its result to the terminal.
class SimulationCommand {
 public:
  SimulationCommand(std::string_view command, const CommandLine& line);

  Scenario& GetScenario() { return m_scenario; }
  Log& GetLog() { return m_console.GetLog(); }

  /// Simulates into a result folder, and tells the user how the run went.
  ExitStatus Run();

 private:
  const CommandLine& m_line;
  Console m_console;
  Scenario m_scenario;
  SaveOptions m_save;
};

/// Prints the closing summary unless `isQuiet`, and why the run failed if it did.
ExitStatus Conclude(const Result& result, const std::vector<std::string>& places, bool isQuiet);

}  // namespace railyard
