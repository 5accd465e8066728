#include "cli/shell/flags-page.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "common/words.h"

namespace railyard {
namespace {

constexpr std::string_view kFlagsIntroduction = R"(# Commands and flags

<!-- Made by `railyard --flags-page > docs/flags.md`. To change a line, change its declaration. -->

A value follows its flag as the next word or after `=`. Every command takes `--help` and `--version`. In a
scenario file, a study and Python, a flag is any of its spellings without the dashes, and with `_` for `-`.
A flag with no value is turned off by `--fast-forward=false`, or there by `false`.
)";

std::string InTableCell(std::string_view text) {
  return fmt::format("{}", fmt::join(Split(text, '|'), "\\|"));
}

std::string FlagAsCode(const Flag& flag) {
  return InTableCell(fmt::format("`{}{}{}`", fmt::join(flag.spellings, ", "),
                                 flag.valueName.empty() ? "" : " ", flag.valueName));
}

/// A flag that an earlier command has too is only named. `firstCommands` is by flag and help.
std::string FlagTable(const Command& command, std::map<std::string, std::string>& firstCommands) {
  CommandLine line("");
  command.declareFlags(line);
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Flag& flag : line.Declared()) {
    const auto [first, isNew] =
        firstCommands.try_emplace(FlagAsCode(flag) + flag.help, command.name);
    const std::string meaning =
        isNew ? InTableCell(flag.help) : fmt::format("as for [{0}](#{0})", first->second);
    const std::string name = isNew ? FlagAsCode(flag) : "`" + flag.spellings.front() + "`";
    const auto same = std::ranges::find(rows, meaning, &decltype(rows)::value_type::second);
    if (same == rows.end()) {
      rows.emplace_back(name, meaning);
    } else {
      same->first += ", " + name;
    }
  }
  std::string table = rows.empty() ? "" : "\n| Flag | Meaning |\n|---|---|\n";
  for (const auto& [flags, meaning] : rows) table += fmt::format("| {} | {} |\n", flags, meaning);
  return table;
}

}  // namespace

std::string FormatFlagsPage(const Executable& program) {
  std::string page(kFlagsIntroduction);
  page += "\n## Exit status\n\n| Status | Meaning |\n|---|---|\n";
  for (const auto& [status, meaning] : kExitStatuses) {
    page += fmt::format("| {} | {} |\n", static_cast<int>(status), meaning);
  }
  std::map<std::string, std::string> firstCommands;
  for (const Command& command : program.commands) {
    page += fmt::format("\n## {}\n\n`{}{}{}`\n\n{}\n{}", command.name,
                        program.InvocationOf(command), command.arguments.empty() ? "" : " ",
                        command.arguments, command.purpose, FlagTable(command, firstCommands));
  }
  return page;
}

}  // namespace railyard
