#include <iostream>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "astra/simulation/settings/job-settings.h"
#include "cli/shell/command.h"
#include "cli/shell/console.h"
#include "cli/shell/interrupt.h"
#include "cli/shell/progress-reporter.h"
#include "common/activity.h"
#include "common/words.h"
#include "formats/results/result-folder.h"
#include "tools/calibrate/hardware-report.h"
#include "tools/calibrate/measured-run-simulation.h"

namespace railyard {
namespace {

constexpr std::uint64_t kLargestScoredBytes = 2ULL << 30;
constexpr std::uint32_t kMostPlateauServers = 32;
constexpr const char* kPlateauErrorsName = "plateau-errors.csv";

void DeclareValidateFlags(CommandLine& line) {
  line.AcceptOperands();
  line.Add({{"--only"}, "TEXT", "the runs whose name holds this text"});
  line.Add({{"--largest"}, "SIZE", "the largest size that is simulated (default 2G)"});
  line.Add({{"--model"}, "NAME", "nccl or simai (default: both)"});
  line.Add({{"--leave-one-out"},
            "on|off",
            "also predicts each run from a fit to the others (default on)"});
  line.Add({{"--plateaus"}, "N", "the most servers of a plateau (default 32; 0 with --largest)"});
  line.Add({{"-o", "--output"}, "DIR", "the result folder (default: a new one under results/)"});
  line.Add({{"--quiet"}, "", "no progress or table; warnings still show"});
}

RunSelection ReadRunSelection(const CommandLine& line) {
  RunSelection selection{line.Text("--only"), kLargestScoredBytes, kMostPlateauServers};
  if (auto largest = line.Value("--largest")) {
    selection.mostBytes = largest->Bytes("the size");
    selection.mostPlateauServers = 0;
  }
  if (auto servers = line.Value("--plateaus")) {
    selection.mostPlateauServers = servers->Count32("the number of servers");
  }
  return selection;
}

HardwareComparison ReadComparison(const CommandLine& line, Log& log) {
  if (line.Operands().size() != 1) line.Fail("expected one folder, with runs.csv and points.csv");
  HardwareComparison comparison{
      .measured = ReadMeasuredRuns(line.Operands().front(), ReadRunSelection(line), log),
      .models = {kNcclModel, kSimaiModel}};
  if (auto model = line.Value("--model")) {
    comparison.models = {comparison.models[model->Choice("the model", comparison.models)]};
  }
  MeasuredRuns& measured = comparison.measured;
  if (comparison.models.front() != kNcclModel) {
    for (const Plateau& plateau : std::exchange(measured.plateaus, {})) {
      measured.leftOutPlateaus.push_back({plateau.run.id, "they are of NCCL's algorithms"});
    }
  }
  if (measured.scored.empty() && measured.plateaus.empty()) {
    throw InputError({line.Operands().front()},
                     "no point is left, expected a run with a score_from_bytes and a size that the "
                     "flags allow\n" +
                         CountLeftOutRuns(measured));
  }
  // A run's bad settings are to fail before the work begins.
  for (const HardwareRun& run : measured.scored) ProfileOfRun(run, log);
  comparison.simulated.resize(comparison.models.size());
  return comparison;
}

bool WantsLeaveOneOut(const CommandLine& line, const HardwareComparison& comparison) {
  const bool isPossible =
      comparison.models.front() == kNcclModel && comparison.measured.scored.size() > 1;
  auto choice = line.Value("--leave-one-out");
  if (!choice) return isPossible;
  const bool isWanted = choice->Choice("the value", {"on", "off"}) == 0;
  if (isWanted && !isPossible) choice->Fail("expected NCCL's model, and at least two runs");
  return isWanted;
}

/// Fills in a comparison, as far as an interrupt lets it.
class Validation {
 public:
  Validation(HardwareComparison& comparison, bool leavesOneOut, Log& log)
      : m_comparison(comparison),
        m_runs(comparison.measured.scored),
        m_leavesOneOut(leavesOneOut),
        m_log(log),
        m_expectedSeconds(ExpectedSeconds()),
        m_activity("simulating the runs", Activity::Seconds(m_expectedSeconds)) {}

  /// Gives the fit to all the runs, if there is to be one.
  std::optional<StockFit> Run() {
    ProgressReporter::Expect(Activity::Seconds(m_expectedSeconds),
                             "faster: --largest 256M, --model nccl, --leave-one-out off or --only");
    SimulateRuns();
    std::optional<StockFit> fit;
    if (m_leavesOneOut) fit = LeaveEachOut();
    for (const Plateau& plateau : m_comparison.measured.plateaus) {
      if (WasInterrupted()) break;
      const std::vector<SimulatedPoint> point = SimulatePlateau(plateau, m_log, InterruptToken());
      if (Advance(SecondsOfPlateau(plateau))) m_comparison.plateaus.push_back(point.front());
    }
    return fit;
  }

 private:
  double ExpectedSeconds() const {
    double seconds = 0;
    for (const HardwareRun& run : m_runs) {
      seconds += static_cast<double>(m_comparison.models.size()) * SecondsOfRun(run);
      if (m_leavesOneOut) seconds += SecondsOfLinearising(run) + SecondsOfRun(run);
    }
    for (const Plateau& plateau : m_comparison.measured.plateaus) {
      seconds += SecondsOfPlateau(plateau);
    }
    return seconds;
  }

  /// False after an interrupt.
  bool Advance(double seconds) {
    m_doneSeconds += seconds;
    m_activity.SetShare(m_doneSeconds / m_expectedSeconds);
    return !WasInterrupted();
  }

  void SimulateRuns() {
    for (std::size_t run = 0; run < m_runs.size(); ++run) {
      for (std::size_t model = 0; model < m_comparison.models.size(); ++model) {
        m_comparison.simulated[model].push_back(
            SimulateRun(m_runs[run], m_comparison.models[model], m_log, InterruptToken()));
        if (!Advance(SecondsOfRun(m_runs[run]))) return m_runs.resize(run);
      }
    }
  }

  std::optional<StockFit> LeaveEachOut() {
    // The warnings would repeat those of the stock profiles' simulations.
    Log log;
    std::vector<LinearRun> linear;
    for (std::size_t run = 0; run < m_runs.size() && !WasInterrupted(); ++run) {
      linear.push_back(
          LineariseRun(m_runs[run], m_comparison.simulated.front()[run], log, InterruptToken()));
      Advance(SecondsOfLinearising(m_runs[run]));
    }
    SimulatedRuns predicted;
    for (std::size_t run = 0; run < m_runs.size() && !WasInterrupted(); ++run) {
      predicted.push_back(SimulateRun(m_runs[run], StockFit(linear, run).Apply(linear[run].profile),
                                      log, InterruptToken()));
      Advance(SecondsOfRun(m_runs[run]));
    }
    if (WasInterrupted()) return std::nullopt;
    m_comparison.leftOutOfFit = std::move(predicted);
    return StockFit(linear);
  }

  HardwareComparison& m_comparison;
  std::vector<HardwareRun>& m_runs;
  bool m_leavesOneOut;
  Log& m_log;
  double m_expectedSeconds;
  double m_doneSeconds = 0;
  Activity m_activity;
};

/// The stock profiles of the runs' generations, each with its file in the folder.
std::vector<std::pair<HardwareProfile, OutputFile*>> AddProfileFiles(
    const std::vector<HardwareRun>& runs, ResultFolder& folder) {
  Log log;
  std::set<GpuGeneration> generations;
  for (const HardwareRun& run : runs) generations.insert(ProfileOfRun(run, log).generation);
  std::vector<std::pair<HardwareProfile, OutputFile*>> files;
  for (const std::string& name : StockProfileNames()) {
    folder.Supersede({name + ".conf"});
    HardwareRun anyRun;
    anyRun.hardware = name;
    const HardwareProfile stock = ProfileOfRun(anyRun, log);
    if (generations.contains(stock.generation))
      files.emplace_back(stock, &folder.Add(name + ".conf"));
  }
  return files;
}

ExitStatus Validate(const CommandLine& line) {
  Console console(line.Has("--quiet"));
  HardwareComparison comparison = ReadComparison(line, console.GetLog());
  const bool leavesOneOut = WantsLeaveOneOut(line, comparison);
  const MeasuredRuns& measured = comparison.measured;
  ResultFolder folder(line.Text("-o"), "validate", console.GetLog(), InterruptToken());
  folder.RecogniseResult({"curves.svg", "errors.csv"});
  OutputFile& curves = folder.Add("curves.svg");
  OutputFile& errors = folder.Add("errors.csv");
  OutputFile& leftOut = folder.Add("left-out.csv");
  folder.Supersede({kPlateauErrorsName});
  OutputFile* plateaus = measured.plateaus.empty() ? nullptr : &folder.Add(kPlateauErrorsName);
  const auto profiles =
      AddProfileFiles(leavesOneOut ? measured.scored : std::vector<HardwareRun>(), folder);
  CatchInterrupts();
  const std::optional<StockFit> fit = Validation(comparison, leavesOneOut, console.GetLog()).Run();
  if (WasInterrupted()) {
    const std::string reason =
        fmt::format("interrupted after {} of the runs", measured.scored.size());
    Console::Print("error: " + reason);
    folder.MarkIncomplete({reason});
  }
  curves.Write(FormatBandwidthCurves(comparison));
  errors.Write(FormatErrorsCsv(comparison));
  leftOut.Write(FormatLeftOutCsv(measured));
  if (plateaus != nullptr) plateaus->Write(FormatPlateausCsv(comparison));
  for (const auto& [stock, file] : profiles) {
    file->Write(fit ? fit->Format(stock) : "# The fit was interrupted.\n");
  }
  folder.Commit();
  if (!line.Has("--quiet")) {
    std::cout << fmt::format("{}\nResults in {}: {}\n", FormatErrorTable(comparison),
                             folder.Path().string(), JoinAsList(folder.NamesInside(), "and"));
  }
  return WasInterrupted() ? ExitStatus::Interrupted : ExitStatus::Done;
}

}  // namespace

Command ValidateCommand() {
  return {"validate", "DIR [FLAG...]",
          "Compares both models with nccl-tests measurements, and draws the curves.",
          DeclareValidateFlags, Validate};
}

}  // namespace railyard
