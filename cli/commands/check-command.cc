#include <algorithm>
#include <iostream>
#include <optional>

#include <fmt/format.h>

#include "astra/simulation/scenario-flags.h"
#include "cli/shell/command.h"
#include "cli/shell/console.h"
#include "common/flag-values.h"
#include "common/words.h"
#include "tools/check/check-together.h"

namespace railyard {
namespace {

std::vector<std::string> FileKindNames() {
  return {kFileKindNames.begin(), kFileKindNames.end()};
}

void DeclareCheckFlags(CommandLine& line) {
  line.AcceptOperands();
  line.Add({{"--json"}, "", "prints a JSON object on a line for each file"});
  line.Add({{"--strict"}, "", "exits with status 2 after a warning too"});
  line.Add({{"--kind"}, "NAME", "reads every file as this: " + JoinAsList(FileKindNames(), "or")});
  line.Add({{"--model"}, "NAME", "the model to check a job under: nccl (the default) or simai"});
  line.Add({{"--hardware"}, "NAME|FILE", "the GPU's profile, as for a run"});
  line.AddRepeatable({{"--set"}, "KEY=VALUE", "overrides a conf key, as for a run; repeatable"});
  line.AddRepeatable({{"--plugin"}, "FILE.so", "loads a scheme that a conf names; repeatable"});
}

/// Such as "rows 18, policy DATA".
std::string FormatFacts(const FileFacts& facts) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : facts.items()) {
    const std::string text = value.is_object()   ? "(" + FormatFacts(value) + ")"
                             : value.is_string() ? value.get<std::string>()
                                                 : value.dump();
    parts.push_back(fmt::format("{} {}", name, text));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Prints the outcome of each check, and goes on after a refusal.
class CheckPrinter {
 public:
  explicit CheckPrinter(bool asJson) : m_asJson(asJson) {}

  /// `check` gives the JSON of its outcome and a line for people, or throws InputError.
  template <typename Check>
  void Try(Check check) {
    Log log;
    try {
      auto [json, text] = check(log);
      Warn(log);
      json["warnings"] = log.Warnings();
      if (m_asJson) text = json.dump(-1, ' ', false, FileFacts::error_handler_t::replace);
      std::cout << text << std::endl;
    } catch (const InputError& error) {
      Warn(log);
      Console::Print(fmt::format("error: {}", error.what()));
      m_hasErrors = true;
    }
  }

  Log& GetLog() { return m_console.GetLog(); }
  bool HasErrors() const { return m_hasErrors; }

 private:
  void Warn(const Log& log) {
    for (const std::string& warning : log.Warnings()) GetLog().Warn(warning);
  }

  bool m_asJson;
  Console m_console;
  bool m_hasErrors = false;
};

void WarnOfFlagsWithoutFiles(const CommandLine& line, const std::vector<CheckedFile>& files,
                             Log& log) {
  const auto takesFlags = [](const CheckedFile& file) {
    return file.kind == FileKind::Topology || file.kind == FileKind::Conf;
  };
  if (std::ranges::any_of(files, takesFlags)) return;
  std::vector<std::string> idle = {"--model", "--hardware", "--set", "--plugin"};
  std::erase_if(idle, [&](const std::string& flag) { return !line.Has(flag); });
  WarnOfIdleFlags(idle, "without a topology or a conf", log);
}

ExitStatus CheckFiles(const CommandLine& line) {
  if (line.Operands().empty()) line.Fail("no file is given, expected one or more");
  std::optional<FileKind> kind;
  if (auto name = line.Value("--kind")) {
    kind = static_cast<FileKind>(name->Choice("the kind", FileKindNames()));
  }
  Scenario options = ReadScenario("", line);
  options.environment = ReadEnvironment();
  CheckPrinter printer(line.Has("--json"));
  std::vector<CheckedFile> files;
  const std::filesystem::path groupsPath = FindGroupsFile(line.Operands());
  for (const std::string& path : line.Operands()) {
    printer.Try([&](Log& log) {
      CheckedFile& file = files.emplace_back(IdentifyFile(path, kind));
      file.groupsPath = groupsPath;
      const FileFacts facts = ReadFacts(file, options, log);
      FileFacts json = {{"kind", NameOf(file.kind)}, {"file", path}};
      json.update(facts);
      return std::pair(json,
                       fmt::format("{}: {}: {}", path, NameOf(file.kind), FormatFacts(facts)));
    });
  }
  if (printer.HasErrors()) return ExitStatus::BadInput;

  WarnOfFlagsWithoutFiles(line, files, printer.GetLog());
  if (!line.Has("--model")) options.model.clear();  // flows have a default of their own
  for (const FileCombination& combination : CombineFiles(files, options, printer.GetLog())) {
    printer.Try([&](Log& log) {
      combination.check(log);
      return std::pair(FileFacts{{"kind", "together"}, {"files", combination.paths}},
                       "these fit together: " + JoinAsList(combination.paths, "and"));
    });
  }
  const bool isDoubtful = line.Has("--strict") && !printer.GetLog().Warnings().empty();
  return printer.HasErrors() || isDoubtful ? ExitStatus::BadInput : ExitStatus::Done;
}

}  // namespace

Command CheckCommand() {
  return {"check", "FILE... [FLAG...]",
          "Says what each input file holds, and whether they fit together.", DeclareCheckFlags,
          CheckFiles};
}

}  // namespace railyard
