#include <cmath>
#include <iostream>

#include <fmt/format.h>

#include "astra/experiments/hardware-report.h"
#include "astra/system/collective-model.h"
#include "astra/system/graph-job.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupt.h"
#include "cli/nccl-tests-simulation.h"
#include "cli/result-folder.h"
#include "cli/simulation-settings.h"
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
      .models = {kNcclModel, kSimaiModel}};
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

/// Under SimAI's model a run's NCCL variables would mean nothing.
Settings SettingsOfRun(const HardwareRun& run, const std::string& model, Log& log) {
  SimulationOptions options{.readsEnvironment = false, .model = model};
  if (model == kNcclModel) options.assignments = run.settings;
  return LoadSettings(options, GraphJob::DeclareKeys, log);
}

/// The times are those of the slowest rank, as in bench.csv.
std::vector<SimulatedPoint> SimulateHardwareRun(const HardwareRun& run, const std::string& model,
                                                Log& log) {
  PlainCluster cluster{run.gpus, run.gpusInADomain, ToUpper(run.hardware), run.nvlinkGbps};
  if (run.nicGbps > 0) cluster.nicBps = static_cast<std::uint64_t>(std::llround(run.nicGbps * 1e9));
  MeasuredSweep sweep{.where = run.where, .kind = run.kind, .ranks = run.gpus};
  for (const HardwareRun::Point& point : run.points) sweep.sizes.push_back(point.bytes);
  std::vector<SimulatedPoint> points;
  for (const BenchRecord& record :
       SimulateNcclTests(sweep, TopologyOf(cluster), SettingsOfRun(run, model, log), log)) {
    points.push_back({record.timesUs.back(), record.algorithm});
  }
  return points;
}

/// An interrupt leaves only the runs that were simulated.
ExitStatus SimulateRuns(HardwareComparison& comparison, bool quiet) {
  Console console(quiet);
  CatchInterrupts();
  console.BeginProgress(comparison.runs.size());
  comparison.simulated.resize(comparison.models.size());
  std::uint64_t done = 0;
  for (const HardwareRun& run : comparison.runs) {
    for (std::size_t model = 0; model < comparison.models.size(); ++model) {
      comparison.simulated[model].push_back(
          SimulateHardwareRun(run, comparison.models[model], console.GetLog()));
    }
    if (WasInterrupted()) break;
    console.ShowProgress(++done);
  }
  if (done == comparison.runs.size()) return ExitStatus::Done;
  comparison.runs.resize(done);
  return ExitStatus::Interrupted;
}

ExitStatus Validate(const CommandLine& line) {
  HardwareComparison comparison = ReadComparison(line);
  ResultFolder folder(line.Text("-o"), "validate");
  OutputFile& curves = folder.Add("curves.svg");
  OutputFile& errors = folder.Add("errors.csv");
  const ExitStatus status = SimulateRuns(comparison, line.Has("--quiet"));
  if (status != ExitStatus::Done) {
    const std::string reason =
        fmt::format("interrupted after {} of the runs", comparison.runs.size());
    Console().Print("error: " + reason);
    folder.MarkIncomplete({reason});
  }
  curves.Write(FormatBandwidthCurves(comparison));
  errors.Write(FormatErrorsCsv(comparison));
  folder.Commit();
  if (!line.Has("--quiet")) {
    std::cout << fmt::format("{}\nResults in {}: {}\n", FormatErrorTable(comparison),
                             folder.Path().string(), JoinAsList(folder.NamesInside(), "and"));
  }
  return status;
}

}  // namespace

Command ValidateCommand() {
  return {"validate", "DIR [FLAG...]",
          "Compares both models with nccl-tests measurements, and draws the curves.",
          DeclareValidateFlags, Validate};
}

}  // namespace railyard
