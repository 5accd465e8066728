#pragma once

#include <cstdint>
#include <string_view>

#include "astra/simulation/simulate.h"
#include "cli/shell/command-line.h"

namespace railyard {

enum class ExitStatus : std::uint8_t {
  Done = 0,
  Failed = 1,      ///< a result is wrong or could not be written, or memory ran out
  BadInput = 2,    ///< nothing was written
  Unfinished = 3,  ///< the simulation cannot finish
  Interrupted = 130,
};

/// A subcommand of railyard, or a program that stands in for a peer's.
struct Command {
  std::string_view name;
  /// What follows the name in the usage line.
  std::string_view arguments;
  std::string_view purpose;
  void (*declareFlags)(CommandLine& line);
  ExitStatus (*run)(const CommandLine& line);
};

Command RunCommand();
Command FlowsCommand();
Command BenchCommand();
Command ReplayCommand();
Command TopoCommand();
Command CheckCommand();
Command WorkloadCommand();
Command CalibrateCommand();
Command SweepCommand();
Command ReportCommand();
Command ReproduceCommand();
Command ValidateCommand();
Command KeysCommand();
Command PresetsCommand();
Command AnalyticalCommand();
Command SimaiSimulatorCommand();
Command SimaiAnalyticalCommand();

}  // namespace railyard
