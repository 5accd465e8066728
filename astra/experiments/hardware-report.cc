#include "astra/experiments/hardware-report.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "astra/results/svg-chart.h"
#include "common/percentile.h"

namespace railyard {
namespace {

struct SizeBand {
  std::string_view name;
  std::uint64_t leastBytes = 0;
  std::uint64_t endBytes = std::numeric_limits<std::uint64_t>::max();
};

constexpr std::uint64_t kLeastLargeBytes = 16 << 20;

double ErrorPercent(const HardwareRun::Point& measured, const SimulatedPoint& simulated) {
  return 100 * (simulated.timeUs / measured.measuredUs - 1);
}

/// A line of the table, for the runs from `first` up to `end`: the median error and the one at
/// `percent`. It is empty if they have no point in the band.
std::string FormatErrorLine(const HardwareComparison& comparison, const SizeBand& band,
                            std::size_t first, std::size_t end, double percent) {
  std::string cells;
  std::vector<double> errors;
  for (const auto& model : comparison.simulated) {
    errors.clear();
    for (std::size_t run = first; run < end; ++run) {
      const std::vector<HardwareRun::Point>& points = comparison.runs[run].points;
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (points[i].bytes < band.leastBytes || points[i].bytes >= band.endBytes) continue;
        errors.push_back(std::abs(ErrorPercent(points[i], model[run][i])));
      }
    }
    if (errors.empty()) return "";
    std::sort(errors.begin(), errors.end());
    cells +=
        fmt::format("{:>13.1f}%{:>7.1f}%", Percentile(errors, 50), Percentile(errors, percent));
  }
  return fmt::format("{:<36}{:>7}{}\n", band.name, errors.size(), cells);
}

std::string FormatErrorHeading(const HardwareComparison& comparison, std::string_view subject,
                               std::string_view secondFigure) {
  std::string heading = fmt::format("{:<36}{:>7}", subject, "points");
  for (const std::string& model : comparison.models) {
    heading += fmt::format("{:>14}{:>8}", model + " median", secondFigure);
  }
  return heading + '\n';
}

Chart BandwidthChart(const HardwareComparison& comparison, std::size_t index) {
  const HardwareRun& run = comparison.runs[index];
  Chart chart{.title = run.id,
              .x = {"size, MiB", true},
              .y = {"bus bandwidth, GB/s"},
              .referenceName = "measured"};
  for (std::size_t model = 0; model < comparison.models.size(); ++model) {
    ChartSeries& series = chart.series.emplace_back(ChartSeries{comparison.models[model]});
    for (std::size_t i = 0; i < run.points.size(); ++i) {
      const auto bytes = static_cast<double>(run.points[i].bytes);
      const double busKilobytes = bytes * BusFactor(run.kind, run.gpus) / 1000;
      series.points.push_back({fmt::format("{}", bytes / (1 << 20)),
                               busKilobytes / comparison.simulated[model][index][i].timeUs});
      if (model == 0) series.points.back().reference = busKilobytes / run.points[i].measuredUs;
    }
  }
  return chart;
}

}  // namespace

std::string FormatErrorTable(const HardwareComparison& comparison) {
  const std::size_t runs = comparison.runs.size();
  std::string table = FormatErrorHeading(comparison, "Error in time, by run", "worst");
  for (std::size_t run = 0; run < runs; ++run) {
    table += FormatErrorLine(comparison, {comparison.runs[run].id}, run, run + 1, 100);
  }
  return table + '\n' + FormatErrorHeading(comparison, "Over all runs", "90th") +
         FormatErrorLine(comparison, {"from 16 MiB up", kLeastLargeBytes}, 0, runs, 90) +
         FormatErrorLine(comparison, {"below 16 MiB", 0, kLeastLargeBytes}, 0, runs, 90);
}

std::string FormatErrorsCsv(const HardwareComparison& comparison) {
  std::string csv = "run_id,size_bytes,model,algorithm,measured_us,simulated_us,error_percent\n";
  for (std::size_t model = 0; model < comparison.models.size(); ++model) {
    for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
      const HardwareRun& run = comparison.runs[index];
      for (std::size_t i = 0; i < run.points.size(); ++i) {
        const SimulatedPoint& simulated = comparison.simulated[model][index][i];
        csv += fmt::format("{},{},{},{},{},{:.3f},{:.2f}\n", run.id, run.points[i].bytes,
                           comparison.models[model], simulated.algorithm, run.points[i].measuredUs,
                           simulated.timeUs, ErrorPercent(run.points[i], simulated));
      }
    }
  }
  return csv;
}

std::string FormatBandwidthCurves(const HardwareComparison& comparison) {
  std::vector<Chart> charts;
  for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
    charts.push_back(BandwidthChart(comparison, run));
  }
  return FormatSvgFigure(charts, "Bus bandwidth on real clusters, and simulated");
}

}  // namespace railyard
