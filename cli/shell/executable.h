#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/shell/command.h"

namespace railyard {

/// An executable: railyard with its subcommands, or a stand-in for a peer's, which is one command.
struct Executable {
  std::string_view name;
  std::string_view purpose;
  std::vector<Command> commands;

  static Executable Of(const Command& command) {
    return {command.name, command.purpose, {command}};
  }

  bool HasSubcommands() const { return commands.size() > 1; }
  /// Null if there is no such subcommand.
  const Command* Find(std::string_view subcommand) const;
  /// What a user types before the command's flags.
  std::string InvocationOf(const Command& command) const;
  /// The command's own flags, and --help and --version.
  CommandLine FlagsOf(const Command& command) const;
};

/// The body of main. It turns an exception into a message and an exit status.
int RunExecutable(const Executable& program, const std::vector<std::string>& words);

}  // namespace railyard
