#include <iostream>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "cli/command.h"
#include "common/error.h"
#include "common/words.h"

namespace railyard {
namespace {

std::vector<Command> Subcommands() {
  return {RunCommand(),        FlowsCommand(),  BenchCommand(),     ReplayCommand(),
          AnalyticalCommand(), TopoCommand(),   WorkloadCommand(),  CalibrateCommand(),
          SweepCommand(),      ReportCommand(), ReproduceCommand(), ValidateCommand(),
          KeysCommand()};
}

std::string Overview() {
  std::string text =
      "usage: railyard SUBCOMMAND [FLAG...]\n\n"
      "Simulates the network of a GPU cluster, packet by packet.\n\n";
  for (const Command& command : Subcommands()) {
    text += fmt::format("  {:<12}{}\n", command.name, command.purpose);
  }
  return text +
         "\n'railyard SUBCOMMAND --help' lists its flags; 'railyard --version' the version.\n";
}

ExitStatus Dispatch(const std::vector<std::string>& words) {
  if (words.size() < 2) {
    std::cerr << Overview();
    return ExitStatus::BadInput;
  }
  const std::string& name = words[1];
  if (name == "-h" || name == "--help" || name == "help") {
    std::cout << Overview();
    return ExitStatus::Done;
  }
  if (name == "--version") {
    std::cout << "railyard " << Version() << '\n';
    return ExitStatus::Done;
  }
  std::vector<std::string> names;
  for (const Command& command : Subcommands()) {
    if (command.name == name) return Execute(command, "railyard " + name, words, 2);
    names.emplace_back(command.name);
  }
  throw InputError(fmt::format("unknown subcommand {}{}, expected {}", Quoted(name),
                               SuggestSpelling(name, names), JoinAsList(names, "or")));
}

}  // namespace
}  // namespace railyard

int main(int argc, char** argv) {
  return railyard::ReportErrors([&] { return railyard::Dispatch({argv, argv + argc}); });
}
