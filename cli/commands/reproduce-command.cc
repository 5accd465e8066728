#include <algorithm>
#include <filesystem>
#include <iostream>
#include <list>

#include <fmt/format.h>

#include "astra/simulation/presets.h"
#include "cli/case-folder.h"
#include "cli/experiment-case.h"
#include "cli/shell/command.h"
#include "cli/shell/console.h"
#include "cli/shell/interrupt.h"
#include "common/words.h"
#include "formats/results/result-folder.h"
#include "tools/study/experiment-file.h"
#include "tools/study/experiment-report.h"

namespace railyard {
namespace {

constexpr const char* kExperimentFileName = "experiment.yaml";

void DeclareReproduceFlags(CommandLine& line) {
  line.AcceptOperands();
  line.Add({{"--list"}, "", "names the bundled experiments"});
  line.Add({{"--short"}, "", "runs the short form, which takes seconds"});
  line.Add({{"-o", "--output"}, "DIR", "the result folder (default: a new one under results/)"});
  line.Add({{"--quiet"}, "", "no progress or comparison; warnings still show"});
}

const PresetKind& BundledExperiments() {
  return *PresetKindFor("reproduce");
}

std::filesystem::path BundledExperiment(const std::string& name) {
  return BundledExperiments().Path() / name / kExperimentFileName;
}

std::vector<std::string> BundledExperimentNames() {
  std::vector<std::string> names = BundledExperiments().Names();
  if (!names.empty()) return names;
  throw InputError({BundledExperiments().Path().string()},
                   "no experiment is here, expected a whole installation");
}

ExitStatus ListExperiments() {
  for (const std::string& name : BundledExperimentNames()) {
    std::cout << fmt::format("{:<21}{}\n", name,
                             ReadExperiment(BundledExperiment(name), true).title);
  }
  return ExitStatus::Done;
}

std::filesystem::path FindExperiment(const std::string& name) {
  if (name.ends_with(".yaml") || name.ends_with(".yml"))
    return FindPreset(&BundledExperiments(), name);
  const std::vector<std::string> names = BundledExperimentNames();
  if (std::count(names.begin(), names.end(), name) > 0) return BundledExperiment(name);
  throw InputError(fmt::format("unknown experiment {}{}, expected a .yaml file or {}", Quoted(name),
                               SuggestSpelling(name, names), JoinAsList(names, "or")));
}

ExitStatus RunExperimentCases(const Experiment& experiment, const std::filesystem::path& folder,
                              bool quiet) {
  Console console(quiet);
  std::list<CaseFolder> folders;
  for (const ExperimentCase& each : experiment.cases) {
    std::vector<std::string> names;
    names.reserve(each.files.size());
    for (const auto& [name, text] : each.files) names.push_back(name);
    folders.emplace_back(folder / each.folderName, names, console.GetLog());
  }
  console.BeginProgress(experiment.cases.size());
  std::uint64_t done = 0;
  for (const ExperimentCase& each : experiment.cases) {
    folders.front().Prepare(each.files);
    const ExitStatus status =
        RunExperimentCase(each, experiment.stopsEarly, folder / each.folderName, console);
    folders.front().Index();
    folders.pop_front();
    if (status != ExitStatus::Done) return status;
    console.ShowProgress(++done);
  }
  return ExitStatus::Done;
}

ExitStatus Reproduce(const CommandLine& line) {
  if (line.Has("--list")) {
    if (line.Words().size() > 3) line.Fail("--list has company, expected it alone");
    return ListExperiments();
  }
  if (line.Operands().size() != 1) line.Fail("expected the name of one experiment, or --list");
  const std::string& name = line.Operands().front();
  const Experiment experiment = ReadExperiment(FindExperiment(name), line.Has("--short"));

  CatchInterrupts();
  Console console;
  ResultFolder folder(line.Text("-o"), std::filesystem::path(name).stem(), console.GetLog(),
                      InterruptToken());
  folder.RecogniseResult({"figure.svg", "numbers.csv", "findings.csv"});
  OutputFile& figure = folder.Add("figure.svg");
  OutputFile& numbers = folder.Add("numbers.csv");
  OutputFile& findings = folder.Add("findings.csv");
  const std::filesystem::path cases = folder.Path() / "cases";
  const ExitStatus status = RunExperimentCases(experiment, cases, line.Has("--quiet"));
  if (status != ExitStatus::Done) {
    const std::string reason = status == ExitStatus::Interrupted ? "interrupted" : "a case failed";
    Console::Print(fmt::format("error: {}; the cases so far are in {}", reason, cases.string()));
    folder.DiscardFiles();
    folder.MarkIncomplete({reason});
    folder.Commit();
    return status;
  }

  const Measurements measurements(experiment, cases);
  std::vector<Verdict> verdicts;
  verdicts.reserve(experiment.findings.size());
  for (const Finding& finding : experiment.findings) {
    verdicts.push_back(Judge(finding, measurements));
  }
  figure.Write(FormatFigure(experiment, measurements));
  numbers.Write(FormatNumbersCsv(experiment, measurements));
  findings.Write(FormatFindingsCsv(verdicts));
  folder.Commit();
  if (!line.Has("--quiet")) {
    std::cout << fmt::format("{}\nResults in {}: {}\n",
                             FormatComparison(experiment, measurements, verdicts),
                             folder.Path().string(), JoinAsList(folder.NamesInside(), "and"));
  }
  return ExitStatus::Done;
}

}  // namespace

Command ReproduceCommand() {
  return {"reproduce", "NAME | FILE.yaml | --list [FLAG...]",
          "Runs a published experiment, draws its figure and compares the numbers.",
          DeclareReproduceFlags, Reproduce};
}

}  // namespace railyard
