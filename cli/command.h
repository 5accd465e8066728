#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command-line.h"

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
Command WorkloadCommand();
Command CalibrateCommand();
Command SweepCommand();
Command ReportCommand();
Command ReproduceCommand();
Command ValidateCommand();
Command KeysCommand();
Command AnalyticalCommand();
Command SimaiSimulatorCommand();
Command SimaiAnalyticalCommand();

std::string_view Version();

/// Answers --help and --version, or runs the command on `words` from `firstFlag` on. `invocation`
/// is what a user types before the flags.
ExitStatus Execute(const Command& command, const std::string& invocation,
                   const std::vector<std::string>& words, std::size_t firstFlag);

/// Runs the body of a program, and turns an exception into a message and an exit status.
int ReportErrors(const std::function<ExitStatus()>& body);

}  // namespace railyard
