#include "cli/shell/man-page.h"

#include <fmt/format.h>

#include "common/words.h"

namespace railyard {
namespace {

constexpr std::string_view kManPageEnd = R"(.SH FILES
These are below the prefix of the installation, such as /usr.
.TP
.I share/railyard
The presets, which
.B railyard presets
lists.
.TP
.I share/doc/railyard/README.md
The first page of the manual.
)";

/// Text that roff prints as it is, even at the start of a line.
std::string Roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    if (c == '-') escaped += '\\';
    escaped += c == '\\' ? "\\e" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return escaped;
}

std::string RoffUsage(const Executable& program, const Command& command) {
  return fmt::format("\\fB{}\\fR {}\n", Roff(program.InvocationOf(command)),
                     Roff(command.arguments));
}

std::string RoffFlags(const Executable& program, const Command& command) {
  CommandLine line(program.InvocationOf(command));
  command.declareFlags(line);
  std::string text;
  for (const Flag& flag : line.Declared()) {
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                        Roff(fmt::format("{}", fmt::join(flag.spellings, ", "))),
                        Roff(flag.valueName), Roff(flag.help));
  }
  return text;
}

}  // namespace

std::string FormatManPage(const Executable& program) {
  std::string page =
      fmt::format(".TH {} 1 \"\" \"railyard {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n",
                  ToUpper(program.name), Version(), program.name, Roff(program.purpose));
  for (const Command& command : program.commands) page += RoffUsage(program, command) + ".br\n";
  page +=
      ".SH DESCRIPTION\nA value follows its flag as the next word or after =. Every command takes\n"
      ".B \\-\\-help\nand\n.BR \\-\\-version .\n";
  for (const Command& command : program.commands) {
    page += fmt::format(".SS {}\n{}\n{}", Roff(program.InvocationOf(command)),
                        Roff(command.purpose), RoffFlags(program, command));
  }
  page += ".SH EXIT STATUS\n";
  for (const auto& [status, meaning] : kExitStatuses) {
    page += fmt::format(".TP\n.B {}\n{}\n", static_cast<int>(status), meaning);
  }
  return page.append(kManPageEnd);
}

}  // namespace railyard
