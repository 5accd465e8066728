#include <filesystem>
#include <iostream>

#include <fmt/format.h>

#include "astra/experiments/hardware-report.h"
#include "astra/experiments/result-rows.h"
#include "astra/system/collective-model.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/experiment-case.h"
#include "cli/interrupt.h"
#include "cli/result-folder.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr std::uint64_t kLargestScoredBytes = 2ULL << 30;

void DeclareValidateFlags(CommandLine& line) {
  line.AcceptOperands();
  line.Add({{"--only"}, "TEXT", "the runs whose name holds this text"});
  line.Add({{"--largest"}, "SIZE", "the largest size that is simulated (default 2G)"});
  line.Add({{"--model"}, "NAME", "nccl or simai (default: both)"});
  line.Add({{"-o", "--output"}, "DIR", "the result folder (default: a new one under results/)"});
  line.Add({{"--quiet"}, "", "no progress or table; warnings still show"});
}

HardwareComparison ReadComparison(const CommandLine& line) {
  if (line.Operands().size() != 1) line.Fail("expected one folder, with runs.csv and points.csv");
  auto largest = line.Value("--largest");
  HardwareComparison comparison{
      .runs = ReadScoredRuns(line.Operands().front(),
                             largest ? largest->Bytes("the size") : kLargestScoredBytes),
      .models = {kNcclModel, "simai"}};
  std::erase_if(comparison.runs, [&](const HardwareRun& run) {
    return run.id.find(line.Text("--only")) == std::string::npos;
  });
  if (comparison.runs.empty()) {
    line.Fail("no point is left, expected a run with a score_from_bytes that the flags allow");
  }
  if (auto model = line.Value("--model")) {
    comparison.models = {comparison.models[model->Choice("the model", comparison.models)]};
  }
  return comparison;
}

/// One NVSwitch for each domain, and between domains rails with no oversubscription.
std::vector<std::string> TopoArgumentsOf(const HardwareRun& run) {
  const std::uint32_t domains = run.gpus / run.gpusInADomain;
  std::string words = fmt::format(
      "topo -o topology.txt --ro -g {} -gps {} -gt {} -nvbw {}Gbps -npa {} -psn {} -app {}",
      run.gpus, run.gpusInADomain, ToUpper(run.hardware), run.nvlinkGbps, domains, domains,
      run.gpusInADomain);
  if (run.nicGbps > 0) words += fmt::format(" -bw {0}Gbps -apbw {0}Gbps", run.nicGbps);
  return Split(words, ' ');
}

std::vector<std::string> BenchArgumentsOf(const HardwareRun& run, const std::string& model) {
  std::vector<std::uint64_t> sizes;
  sizes.reserve(run.points.size());
  for (const HardwareRun::Point& point : run.points) sizes.push_back(point.bytes);
  std::vector<std::string> arguments =
      Split(fmt::format("bench -n topology.txt --model {0} -o {0} --collective {1} --sizes {2} "
                        "--set FCT_OUTPUT_FILE=/dev/null",
                        model, NameOf(run.kind), fmt::join(sizes, ",")),
            ' ');
  if (model != kNcclModel) return arguments;
  for (const std::string& setting : run.settings)
    arguments.insert(arguments.end(), {"--set", setting});
  return arguments;
}

std::vector<SimulatedPoint> ReadSimulatedPoints(const std::filesystem::path& benchCsv,
                                                const HardwareRun& run) {
  std::vector<SimulatedPoint> points;
  const auto add = [&](const NamedTexts& row) {
    points.push_back({std::stod(row.at("time_us")), row.at("algorithm")});
  };
  VisitResultRows(benchCsv, add, {});
  if (points.size() != run.points.size()) {
    throw InputError({benchCsv.string()},
                     fmt::format("has {} rows, expected one for each of the {} sizes of {}",
                                 points.size(), run.points.size(), run.id));
  }
  return points;
}

ExitStatus SimulateRuns(HardwareComparison& comparison, const std::filesystem::path& cases,
                        bool quiet) {
  Console console(quiet);
  CatchInterrupts();
  console.BeginProgress(comparison.runs.size());
  comparison.simulated.resize(comparison.models.size());
  for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
    const HardwareRun& run = comparison.runs[index];
    ExperimentCase each{.commands = {TopoArgumentsOf(run)}};
    for (const std::string& model : comparison.models) {
      each.commands.push_back(BenchArgumentsOf(run, model));
    }
    // A run's name may be any text, so its place in the table names the folder.
    const std::filesystem::path folder = cases / std::to_string(index + 1);
    const ExitStatus status = RunExperimentCase(each, false, folder, console);
    if (status != ExitStatus::Done) return status;
    for (std::size_t model = 0; model < comparison.models.size(); ++model) {
      comparison.simulated[model].push_back(
          ReadSimulatedPoints(folder / comparison.models[model] / "bench.csv", run));
    }
    console.ShowProgress(index + 1);
  }
  return ExitStatus::Done;
}

ExitStatus Validate(const CommandLine& line) {
  HardwareComparison comparison = ReadComparison(line);
  ResultFolder folder(
      line.Has("-o") ? line.Text("-o") : "results/validate",
      line.Has("-o") ? ResultFolder::IfTaken::Reuse : ResultFolder::IfTaken::Renumber);
  OutputFile& curves = folder.Add("curves.svg");
  OutputFile& errors = folder.Add("errors.csv");
  const ExitStatus status = SimulateRuns(comparison, folder.Path() / "cases", line.Has("--quiet"));
  if (status != ExitStatus::Done) return status;
  curves.Write(FormatBandwidthCurves(comparison));
  errors.Write(FormatErrorsCsv(comparison));
  folder.Commit();
  if (!line.Has("--quiet")) {
    std::cout << fmt::format("{}\nResults in {}: {}\n", FormatErrorTable(comparison),
                             folder.Path().string(), JoinAsList(folder.NamesInside(), "and"));
  }
  return ExitStatus::Done;
}

}  // namespace

Command ValidateCommand() {
  return {"validate", "DIR [FLAG...]",
          "Compares both models with nccl-tests measurements, and draws the curves.",
          DeclareValidateFlags, Validate};
}

}  // namespace railyard
