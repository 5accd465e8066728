#include "cli/shell/executable.h"

#include <algorithm>
#include <iostream>
#include <new>
#include <optional>

#include <fmt/core.h>

#include "astra/simulation/presets.h"
#include "astra/simulation/scenario-file.h"
#include "astra/simulation/scenario-flags.h"
#include "cli/flags/scenario-operand.h"
#include "cli/shell/completion.h"
#include "cli/shell/console.h"
#include "cli/shell/flags-page.h"
#include "cli/shell/interrupt.h"
#include "cli/shell/man-page.h"
#include "cli/shell/progress-reporter.h"
#include "common/error.h"
#include "common/input-files.h"
#include "common/words.h"
#include "formats/results/output-claim.h"

namespace railyard {
namespace {

ExitStatus Answer(std::string_view text) {
  std::cout << text;
  return ExitStatus::Done;
}

std::string VersionLine() {
  return fmt::format("railyard {}\n", Version());
}

std::string Overview(const Executable& program) {
  std::string text =
      fmt::format("usage: {} SUBCOMMAND [FLAG...]\n\n{}\n\n", program.name, program.purpose);
  for (const Command& command : program.commands) {
    text += fmt::format("  {:<12}{}\n", command.name, command.purpose);
  }
  return text +
         fmt::format("\n'{0} SUBCOMMAND --help' lists its flags; '{0} --version' the version.\n",
                     program.name);
}

ExitStatus Execute(const Executable& program, const Command& command,
                   const std::vector<std::string>& words, const ScenarioFile* scenario = nullptr) {
  CommandLine line = program.FlagsOf(command);
  if (scenario != nullptr) line.AcceptOperands();
  line.Parse(words, program.HasSubcommands() ? 2 : 1);
  if (line.Has("--help")) {
    return Answer(fmt::format("usage: {} {}\n\n{}\n\n{}", program.InvocationOf(command),
                              command.arguments, command.purpose, line.DescribeFlags()));
  }
  if (line.Has("--version")) return Answer(VersionLine());
  ResolvePresets(line);
  if (scenario != nullptr) line.FillFrom(*scenario);
  std::optional<ProgressReporter> progress;
  if (line.Find("--quiet") == nullptr || !line.Has("--quiet"))
    progress.emplace(program.InvocationOf(command));
  return command.run(line);
}

std::optional<ScenarioFile> ScenarioOfRun(const Executable& program,
                                          const std::vector<std::string>& words) {
  if (words[1] != "run") return std::nullopt;
  std::vector<Flags> flags = {program.FlagsOf(*program.Find("analytical"))};
  for (const std::string_view name : kScenarioCommands)
    flags.push_back(program.FlagsOf(*program.Find(name)));
  const auto path = FindScenarioFile(words, flags);
  return path ? std::optional<ScenarioFile>(*path) : std::nullopt;
}

ExitStatus Dispatch(const Executable& program, const std::vector<std::string>& words) {
  const std::string first = words.size() > 1 ? words[1] : "";
  if (first == "--man-page") return Answer(FormatManPage(program));
  if (first == "--flags-page") return Answer(FormatFlagsPage(program));
  if (first == "--complete") return Answer(Complete(program, {words.begin() + 2, words.end()}));
  if (!program.HasSubcommands()) return Execute(program, program.commands.front(), words);
  if (words.size() < 2) {
    std::cerr << Overview(program);
    return ExitStatus::BadInput;
  }
  if (first == "-h" || first == "--help" || first == "help") return Answer(Overview(program));
  if (first == "--version") return Answer(VersionLine());
  if (const std::optional<ScenarioFile> file = ScenarioOfRun(program, words)) {
    return file->Blame(
        [&] { return Execute(program, *program.Find(file->Command()), words, &*file); });
  }
  if (const Command* command = program.Find(first)) return Execute(program, *command, words);
  std::vector<std::string> names;
  names.reserve(program.commands.size());
  for (const Command& command : program.commands) names.emplace_back(command.name);
  throw InputError(fmt::format("unknown subcommand {}{}, expected {}", Quoted(first),
                               SuggestSpelling(first, names), JoinAsList(names, "or")));
}

int ReportError(std::string_view error, ExitStatus status, bool isFinal = false) {
  Console::PrintError(error, isFinal);
  return static_cast<int>(status);
}

}  // namespace

const Command* Executable::Find(std::string_view subcommand) const {
  for (const Command& command : commands) {
    if (command.name == subcommand) return &command;
  }
  return nullptr;
}

std::string Executable::InvocationOf(const Command& command) const {
  return HasSubcommands() ? fmt::format("{} {}", name, command.name) : std::string(name);
}

CommandLine Executable::FlagsOf(const Command& command) const {
  CommandLine line(InvocationOf(command));
  command.declareFlags(line);
  line.Add({{"-h", "--help"}, "", "print this help"});
  line.Add({{"--version"}, "", "print the version"});
  return line;
}

int RunExecutable(const Executable& program, const std::vector<std::string>& words) {
  ExitOnInterrupt();
  const InputFiles inputs;
  try {
    const ExitStatus status = Dispatch(program, words);
    if (std::cout.flush() || HasLostItsReader()) return static_cast<int>(status);
    return ReportError("cannot write to standard output",
                       status == ExitStatus::Done ? ExitStatus::Failed : status);
  } catch (const FileInTheWay& error) {
    return ReportError(error.what(), ExitStatus::BadInput);
  } catch (const InputError& error) {
    return ReportError(error.what(), ExitStatus::BadInput, true);
  } catch (const Interrupted& error) {
    return ReportError(error.what(), ExitStatus::Interrupted);
  } catch (const std::bad_alloc&) {
    return ReportError("out of memory", ExitStatus::Failed);
  } catch (const std::exception& error) {
    return ReportError(error.what(), ExitStatus::Failed);
  }
}

}  // namespace railyard
