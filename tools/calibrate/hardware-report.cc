#include "tools/calibrate/hardware-report.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "common/csv-records.h"
#include "common/percentile.h"
#include "tools/calibrate/measured-sweep.h"
#include "tools/chart/svg-chart.h"

namespace railyard {
namespace {

struct SizeBand {
  std::string_view name;
  std::uint64_t leastBytes = 0;
  std::uint64_t endBytes = std::numeric_limits<std::uint64_t>::max();
};

double ErrorPercent(const HardwareRun::Point& measured, const SimulatedPoint& simulated) {
  return 100 * (simulated.timeUs / measured.measuredUs - 1);
}

/// The models, and then the runs as they were left out of the fit.
std::vector<std::pair<std::string, const SimulatedRuns*>> ColumnsOfErrors(
    const HardwareComparison& comparison) {
  std::vector<std::pair<std::string, const SimulatedRuns*>> columns;
  for (std::size_t i = 0; i < comparison.models.size(); ++i) {
    columns.emplace_back(comparison.models[i], &comparison.simulated[i]);
  }
  if (!comparison.leftOutOfFit.empty()) {
    columns.emplace_back("leave-one-out", &comparison.leftOutOfFit);
  }
  return columns;
}

std::size_t WidthOfMedian(std::string_view column) {
  return column.size() + 10;
}

/// A line of the table, for the runs from `first` up to `end`: the median error and the one at
/// `percent`. It is empty if they have no point in the band.
std::string FormatErrorLine(const HardwareComparison& comparison, const SizeBand& band,
                            std::size_t first, std::size_t end, double percent) {
  std::string cells;
  std::vector<double> errors;
  for (const auto& [name, model] : ColumnsOfErrors(comparison)) {
    errors.clear();
    for (std::size_t run = first; run < end; ++run) {
      const std::vector<HardwareRun::Point>& points = comparison.measured.scored[run].points;
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (points[i].bytes < band.leastBytes || points[i].bytes >= band.endBytes) continue;
        errors.push_back(std::abs(ErrorPercent(points[i], (*model)[run][i])));
      }
    }
    if (errors.empty()) return "";
    std::sort(errors.begin(), errors.end());
    cells += fmt::format("{:>{}.1f}%{:>7.1f}%", Percentile(errors, 50), WidthOfMedian(name) - 1,
                         Percentile(errors, percent));
  }
  return fmt::format("{:<36}{:>7}{}\n", band.name, errors.size(), cells);
}

std::string FormatErrorHeading(const HardwareComparison& comparison, std::string_view subject,
                               std::string_view secondFigure) {
  std::string heading = fmt::format("{:<36}{:>7}", subject, "points");
  for (const auto& [name, model] : ColumnsOfErrors(comparison)) {
    heading += fmt::format("{:>{}}{:>8}", name + " median", WidthOfMedian(name), secondFigure);
  }
  return heading + '\n';
}

double BusGbsOfRun(const HardwareRun& run, std::uint64_t bytes, double timeUs) {
  return static_cast<double>(bytes) * BusFactor(run.kind, run.gpus) / timeUs / 1e3;
}

Chart BandwidthChart(const HardwareComparison& comparison, std::size_t index) {
  const HardwareRun& run = comparison.measured.scored[index];
  Chart chart{.title = run.id,
              .x = {"size, MiB", true},
              .y = {"bus bandwidth, GB/s"},
              .referenceName = "measured"};
  for (std::size_t model = 0; model < comparison.models.size(); ++model) {
    ChartSeries& series = chart.series.emplace_back(ChartSeries{comparison.models[model]});
    for (std::size_t i = 0; i < run.points.size(); ++i) {
      const auto [bytes, measuredUs] = run.points[i];
      series.points.push_back(
          {fmt::format("{}", static_cast<double>(bytes) / (1 << 20)),
           BusGbsOfRun(run, bytes, comparison.simulated[model][index][i].timeUs)});
      if (model == 0) series.points.back().reference = BusGbsOfRun(run, bytes, measuredUs);
    }
  }
  return chart;
}

std::string FormatErrorsOfRuns(const HardwareComparison& comparison) {
  const std::vector<HardwareRun>& runs = comparison.measured.scored;
  if (runs.empty()) return "";
  std::string table = FormatErrorHeading(comparison, "Error in time, by run", "worst");
  for (std::size_t run = 0; run < runs.size(); ++run) {
    table += FormatErrorLine(comparison, {runs[run].id}, run, run + 1, 100);
  }
  table += '\n' + FormatErrorHeading(comparison, "Over all runs", "90th") +
           FormatErrorLine(comparison, {"from 16 MiB up", kLeastLargeBytes}, 0, runs.size(), 90) +
           FormatErrorLine(comparison, {"below 16 MiB", 0, kLeastLargeBytes}, 0, runs.size(), 90);
  if (!comparison.leftOutOfFit.empty()) {
    table += fmt::format(
        "leave-one-out: each run is left out of the fit, and simulated under NCCL's model with "
        "constants fitted to the other {}.\n",
        runs.size() - 1);
  }
  return table + '\n';
}

/// Gives `format` a plateau's name, algorithm, bus bandwidths and error in time.
template <typename Format>
std::string FormatEachPlateau(const HardwareComparison& comparison, Format format) {
  std::string text;
  for (std::size_t i = 0; i < comparison.plateaus.size(); ++i) {
    const HardwareRun& run = comparison.measured.plateaus[i].run;
    const HardwareRun::Point& measured = run.points.front();
    const SimulatedPoint& simulated = comparison.plateaus[i];
    text += format(
        run.id, simulated.algorithm, BusGbsOfRun(run, measured.bytes, measured.measuredUs),
        BusGbsOfRun(run, measured.bytes, simulated.timeUs), ErrorPercent(measured, simulated));
  }
  return text;
}

std::string FormatPlateauTable(const HardwareComparison& comparison) {
  if (comparison.plateaus.empty()) return "";
  return fmt::format("{:<44}{:<23}{:>9}{:>11}{:>15}\n", "Bus bandwidth, GB/s", "algorithm",
                     "measured", "simulated", "error in time") +
         FormatEachPlateau(comparison,
                           [](const auto&... cells) {
                             return fmt::format("{:<44}{:<23}{:>9.1f}{:>11.1f}{:>+14.1f}%\n",
                                                cells...);
                           }) +
         '\n';
}

std::string CountLeftOut(std::string_view what, std::size_t kept,
                         const std::vector<LeftOutRun>& leftOut) {
  std::map<std::string, std::size_t> countOfReason;
  for (const LeftOutRun& run : leftOut) ++countOfReason[run.reason];
  std::string text =
      fmt::format("Left out: {} of {} {}", leftOut.size(), kept + leftOut.size(), what);
  for (const auto& [reason, count] : countOfReason)
    text += fmt::format("\n{:>5}  {}", count, reason);
  return text;
}

}  // namespace

std::string FormatErrorTable(const HardwareComparison& comparison) {
  return FormatErrorsOfRuns(comparison) + FormatPlateauTable(comparison) +
         CountLeftOutRuns(comparison.measured) + '\n';
}

std::string CountLeftOutRuns(const MeasuredRuns& measured) {
  std::string text = CountLeftOut("runs", measured.scored.size(), measured.leftOut);
  if (measured.plateaus.empty() && measured.leftOutPlateaus.empty()) return text;
  return text + '\n' + CountLeftOut("plateaus", measured.plateaus.size(), measured.leftOutPlateaus);
}

std::string FormatErrorsCsv(const HardwareComparison& comparison) {
  std::string csv =
      "run_id,size_bytes,model,algorithm,measured_us,simulated_us,error_percent,leave_one_out_us,"
      "leave_one_out_error_percent\n";
  for (std::size_t model = 0; model < comparison.models.size(); ++model) {
    for (std::size_t index = 0; index < comparison.measured.scored.size(); ++index) {
      const HardwareRun& run = comparison.measured.scored[index];
      for (std::size_t i = 0; i < run.points.size(); ++i) {
        const auto cellsOf = [&](const SimulatedRuns& runs) {
          return fmt::format("{:.3f},{:.2f}", runs[index][i].timeUs,
                             ErrorPercent(run.points[i], runs[index][i]));
        };
        const bool wasFitted = model == 0 && !comparison.leftOutOfFit.empty();
        csv += fmt::format("{},{},{},{},{},{},{}\n", CsvField(run.id), run.points[i].bytes,
                           comparison.models[model],
                           CsvField(comparison.simulated[model][index][i].algorithm),
                           run.points[i].measuredUs, cellsOf(comparison.simulated[model]),
                           wasFitted ? cellsOf(comparison.leftOutOfFit) : ",");
      }
    }
  }
  return csv;
}

std::string FormatPlateausCsv(const HardwareComparison& comparison) {
  return "plateau,algorithm,measured_busbw_gbs,simulated_busbw_gbs,error_percent\n" +
         FormatEachPlateau(comparison, [](const auto& id, const auto& algorithm, auto... figures) {
           return fmt::format("{},{},{:.2f},{:.2f},{:.2f}\n", CsvField(id), CsvField(algorithm),
                              figures...);
         });
}

std::string FormatLeftOutCsv(const MeasuredRuns& measured) {
  std::string csv = "run_id,reason,note\n";
  for (const auto* runs : {&measured.leftOut, &measured.leftOutPlateaus}) {
    for (const LeftOutRun& run : *runs) {
      csv += fmt::format("{},{},{}\n", CsvField(run.id), CsvField(run.reason), CsvField(run.note));
    }
  }
  return csv;
}

std::string FormatBandwidthCurves(const HardwareComparison& comparison) {
  std::vector<Chart> charts;
  for (std::size_t run = 0; run < comparison.measured.scored.size(); ++run) {
    charts.push_back(BandwidthChart(comparison, run));
  }
  return FormatSvgFigure(charts, "Bus bandwidth on real clusters, and simulated");
}

}  // namespace railyard
