#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <sched.h>

#include <fmt/core.h>

#include "astra/simulation/presets.h"
#include "cli/shell/command.h"
#include "cli/shell/interrupt.h"
#include "cli/study-runner.h"
#include "cli/subcommand-process.h"
#include "common/text-reader.h"
#include "formats/results/output-claim.h"
#include "tools/report/report-page.h"
#include "tools/study/study-chart.h"
#include "tools/study/study-file.h"
#include "tools/study/study-manifest.h"
#include "tools/study/study-tables.h"

namespace railyard {
namespace {

/// The files beside a study's cases.
struct StudyFiles {
  StudyFiles(const std::filesystem::path& folder, const Log& log)
      : manifest(folder / kStudyManifestName, log),
        cases(folder / "cases.csv", log),
        points(folder / "study.csv", log),
        chart(folder / "study.svg", log),
        page(folder / kReportPageName, log) {}

  OutputClaim manifest;
  OutputClaim cases;
  OutputClaim points;
  OutputClaim chart;
  OutputClaim page;
};

void DeclareSweepFlags(CommandLine& line) {
  line.AcceptOperands();
  line.Add({{"-o", "--output"},
            "DIR",
            "the result folder, in which a study resumes (default: results/ and the file's name)"});
  line.Add({{"-j", "--jobs"},
            "N",
            "cases at a time (default: the cores, or 1 for each rank of mpirun or srun)"});
  line.Add({{"--quiet"}, "", "no progress or summary; warnings and failures still show"});
}

/// This process's rank, if a launcher has started several. The ranks never talk, so MPI is not
/// needed.
std::optional<std::string> RankAmongSeveral() {
  constexpr std::array<std::array<const char*, 2>, 3> kRankAndSize = {
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  for (const auto& [rankName, sizeName] : kRankAndSize) {
    const char* rank = std::getenv(rankName);
    const char* size = std::getenv(sizeName);
    if (rank != nullptr && size != nullptr && ParseNumber(size) > 1) return rank;
  }
  return std::nullopt;
}

std::uint32_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0
             ? static_cast<std::uint32_t>(CPU_COUNT(&cores))
             : 1;
}

/// Gives the number of cases that are done.
std::size_t TellOfCases(const Study& study, const StudyResults& results,
                        const std::filesystem::path& folder, Console& console) {
  std::size_t done = 0;
  for (std::size_t i = 0; i < study.cases.size(); ++i) {
    const std::filesystem::path own = folder / kStudyCasesFolder / study.cases[i].name;
    if (results.cases[i].status == "failed") {
      Console::Print(fmt::format("error: {}: {}", own.string(), results.cases[i].error));
    } else if (results.cases[i].status == "done") {
      ++done;
      if (!std::filesystem::exists(own / kSubcommandOutputName)) continue;
      PassOnWarnings(ReadTextFile(own / kSubcommandOutputName), console.GetLog());
    }
  }
  return done;
}

/// From here on `railyard report` can read the folder, however the sweep ends, and no table in it
/// tells of other cases.
void BeginStudy(const StudyRunner& runner, const StudyFiles& files,
                const std::filesystem::path& folder, Console& console) {
  if (const std::size_t cases = runner.CasesOutOfDate(); cases > 0) {
    console.GetLog().Note(fmt::format(
        "this replaces the earlier results of {} of the cases in {}, whose inputs have changed",
        cases, folder.string()));
  }
  for (const OutputClaim* file : {&files.cases, &files.points, &files.chart, &files.page}) {
    file->Clear();
  }
  files.manifest.Write(runner.Manifest());
}

ExitStatus Sweep(const CommandLine& line) {
  if (line.Operands().size() != 1) line.Fail("expected the file of one study");
  const std::filesystem::path path = ResolvePreset(PresetKindFor("sweep"), line.Operands().front());
  const Study study = ReadStudy(path);
  const std::optional<std::string> rank = RankAmongSeveral();
  std::uint32_t jobs = rank ? 1 : UsableCores();
  if (auto value = line.Value("-j")) jobs = value->Count32("the number of jobs", 1, CPU_SETSIZE);
  const std::filesystem::path folder =
      line.Has("-o") ? std::filesystem::path(line.Text("-o")) : "results" / path.stem();

  std::vector<CaseRecipe> recipes;
  recipes.reserve(study.points.size());
  for (const StudyPoint& point : study.points) recipes.push_back(WriteRecipe(study, point));
  Console console;
  const StudyFiles files(folder, console.GetLog());
  StudyRunner runner(study, std::move(recipes), folder, console, line.Has("--quiet"));
  CatchInterrupts();
  const bool writesTables = !rank || *rank == "0";
  if (writesTables) BeginStudy(runner, files, folder, console);
  runner.RunFreeCases(jobs);
  if (!writesTables) return WasInterrupted() ? ExitStatus::Interrupted : ExitStatus::Done;
  runner.AwaitAllCases(jobs);

  const StudyResults results = GatherStudyResults(study, runner.Outcomes(), folder);
  const std::size_t done = TellOfCases(study, results, folder, console);
  files.manifest.Write(runner.Manifest());
  files.cases.Write(FormatCasesCsv(study, results));
  files.points.Write(FormatStudyCsv(study, results));
  files.chart.Write(DrawStudy(study, results, console.GetLog()));
  files.page.Write(FormatReportPage(std::vector{folder}));
  if (!line.Has("--quiet")) {
    std::cout << fmt::format(
        "{}\n{} of {} cases are done; this process ran {}.\n"
        "Results in {}: report.html, study.csv, cases.csv, study.svg and study.json\n",
        FormatStudySummary(study, results), done, study.cases.size(), runner.CasesRunHere(),
        folder.string());
  }
  if (done == study.cases.size()) return ExitStatus::Done;
  return WasInterrupted() ? ExitStatus::Interrupted : ExitStatus::Unfinished;
}

}  // namespace

Command SweepCommand() {
  return {"sweep", "STUDY.yaml [FLAG...]",
          "Runs a grid of cases in parallel, and gives their means, intervals and chart.",
          DeclareSweepFlags, Sweep};
}

}  // namespace railyard
