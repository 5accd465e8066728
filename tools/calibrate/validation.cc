#include "tools/calibrate/validation.h"

#include <optional>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "common/activity.h"
#include "common/words.h"
#include "formats/results/result-folder.h"
#include "tools/calibrate/measured-run-simulation.h"

namespace railyard {
namespace {

constexpr const char* kPlateauErrorsName = "plateau-errors.csv";

/// Fills in a comparison, as far as an interrupt lets it.
class Validation {
 public:
  Validation(HardwareComparison& comparison, bool leavesOneOut, Log& log, std::stop_token stop)
      : m_comparison(comparison),
        m_runs(comparison.measured.scored),
        m_leavesOneOut(leavesOneOut),
        m_log(log),
        m_stop(std::move(stop)),
        m_expectedSeconds(ExpectedSeconds()),
        m_activity("simulating the runs", Activity::Seconds(m_expectedSeconds)) {}

  /// Gives the fit to all the runs, if there is to be one.
  std::optional<StockFit> Run() {
    m_log.Estimate(Activity::Seconds(m_expectedSeconds), [] {
      return "faster: --largest 256M, --model nccl, --leave-one-out off or --only";
    });
    SimulateRuns();
    std::optional<StockFit> fit;
    if (m_leavesOneOut) fit = LeaveEachOut();
    for (const Plateau& plateau : m_comparison.measured.plateaus) {
      if (m_stop.stop_requested()) break;
      const std::vector<SimulatedPoint> point = SimulatePlateau(plateau, m_log, m_stop);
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
    return !m_stop.stop_requested();
  }

  void SimulateRuns() {
    for (std::size_t run = 0; run < m_runs.size(); ++run) {
      for (std::size_t model = 0; model < m_comparison.models.size(); ++model) {
        m_comparison.simulated[model].push_back(
            SimulateRun(m_runs[run], m_comparison.models[model], m_log, m_stop));
        if (!Advance(SecondsOfRun(m_runs[run]))) return m_runs.resize(run);
      }
    }
  }

  std::optional<StockFit> LeaveEachOut() {
    // The warnings would repeat those of the stock profiles' simulations.
    Log log;
    std::vector<LinearRun> linear;
    for (std::size_t run = 0; run < m_runs.size() && !m_stop.stop_requested(); ++run) {
      linear.push_back(LineariseRun(m_runs[run], m_comparison.simulated.front()[run], log, m_stop));
      Advance(SecondsOfLinearising(m_runs[run]));
    }
    SimulatedRuns predicted;
    for (std::size_t run = 0; run < m_runs.size() && !m_stop.stop_requested(); ++run) {
      predicted.push_back(
          SimulateRun(m_runs[run], StockFit(linear, run).Apply(linear[run].profile), log, m_stop));
      Advance(SecondsOfRun(m_runs[run]));
    }
    if (m_stop.stop_requested()) return std::nullopt;
    m_comparison.leftOutOfFit = std::move(predicted);
    return StockFit(linear);
  }

  HardwareComparison& m_comparison;
  std::vector<HardwareRun>& m_runs;
  bool m_leavesOneOut;
  Log& m_log;
  std::stop_token m_stop;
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

}  // namespace

std::string CompareWithHardware(HardwareComparison& comparison, bool leavesOneOut,
                                const std::filesystem::path& path, Log& log,
                                const std::stop_token& stop) {
  const MeasuredRuns& measured = comparison.measured;
  ResultFolder folder(path, "validate", log, stop);
  folder.RecogniseResult({"curves.svg", "errors.csv"});
  OutputFile& curves = folder.Add("curves.svg");
  OutputFile& errors = folder.Add("errors.csv");
  OutputFile& leftOut = folder.Add("left-out.csv");
  folder.Supersede({kPlateauErrorsName});
  OutputFile* plateaus = measured.plateaus.empty() ? nullptr : &folder.Add(kPlateauErrorsName);
  const auto profiles =
      AddProfileFiles(leavesOneOut ? measured.scored : std::vector<HardwareRun>(), folder);
  const std::optional<StockFit> fit = Validation(comparison, leavesOneOut, log, stop).Run();
  if (stop.stop_requested()) {
    folder.MarkIncomplete(
        {fmt::format("interrupted after {} of the runs", measured.scored.size())});
  }
  curves.Write(FormatBandwidthCurves(comparison));
  errors.Write(FormatErrorsCsv(comparison));
  leftOut.Write(FormatLeftOutCsv(measured));
  if (plateaus != nullptr) plateaus->Write(FormatPlateausCsv(comparison));
  for (const auto& [stock, file] : profiles) {
    file->Write(fit ? fit->Format(stock) : "# The fit was interrupted.\n");
  }
  folder.Commit();
  return fmt::format("Results in {}: {}\n", folder.Path().string(),
                     JoinAsList(folder.NamesInside(), "and"));
}

}  // namespace railyard
