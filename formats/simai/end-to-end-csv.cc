#include "formats/simai/end-to-end-csv.h"

#include <array>
#include <string_view>

#include <fmt/core.h>

#include "common/csv-records.h"

namespace railyard {
namespace {

/// What differs between SimAI's two writers.
struct EndToEndStyle {
  std::string_view runName;
  int timeDecimals = 0;
  int bandwidthDecimals = 0;
};

constexpr EndToEndStyle kPacketLevel{"test1", 6, 6};
constexpr EndToEndStyle kAnalytical{"Analytical_test", 0, 2};

/// In the order of SimAI's columns.
std::array<PhaseTimes, 3> PhasesOf(const LayerTimes& layer) {
  return {layer.forward, layer.weightGradient, layer.inputGradient};
}

std::string TimeCell(Picoseconds time, const EndToEndStyle& style = kPacketLevel) {
  return fmt::format(",{:.{}f}", ToMicroseconds(time), style.timeDecimals);
}

/// GiB/s in single precision. SimAI divides by a time of zero, and scripts expect what that prints.
std::string BandwidthCells(const PhaseTimes& phase, const EndToEndStyle& style) {
  if (phase.communication == 0) {
    return fmt::format(",{},{:.{}f}", phase.bytes == 0 ? "-nan" : "inf", 0.0,
                       style.bandwidthDecimals);
  }
  constexpr double kGibibyte = 1 << 30;
  const auto algorithm = static_cast<float>(static_cast<double>(phase.bytes) /
                                            ToMicroseconds(phase.communication) * 1e6 / kGibibyte);
  return fmt::format(",{0:.{2}f},{1:.{2}f}", algorithm,
                     static_cast<float>(algorithm * phase.busFactor), style.bandwidthDecimals);
}

std::string ComputeAndExposedCells(const std::array<PhaseTimes, 3>& phases,
                                   const EndToEndStyle& style) {
  std::string cells;
  for (const PhaseTimes& phase : phases) cells += TimeCell(phase.compute, style);
  for (const PhaseTimes& phase : phases) cells += TimeCell(phase.exposed, style);
  return cells;
}

std::string OverviewLines(const LayerTable& table, std::string_view label) {
  std::string text = fmt::format(
      "File name, Expose DP comm, Expose DP_EP comm, Expose TP comm, Expose_EP_comm, "
      "Expose_PP_comm, bubble time, total comp, total exposed comm, Total time\n{}",
      CsvField(label));
  const double totalUs = ToMicroseconds(table.total);
  for (const Picoseconds part :
       {table.exposedDp, table.exposedDpEp, table.exposedTp, table.exposedEp, table.exposedPp,
        table.bubble, table.compute, table.exposed}) {
    const double partUs = ToMicroseconds(part);
    text += fmt::format(", {:.0f} ({:.2f}%)", partUs, totalUs > 0 ? partUs / totalUs * 100 : 0);
  }
  return text + fmt::format(", {:.0f}\n", totalUs);
}

std::string ColumnNames(const EndToEndStyle& style) {
  return fmt::format(
      "layer_name,{},fwd compute,wg compute,ig compute,fwd exposed comm,wg exposed comm,"
      "ig exposed comm,fwd total comm,algbw,busbw,wg total comm,algbw,busbw,ig total comm,algbw,"
      "busbw",
      style.runName);
}

std::string LayerCells(const LayerTimes& layer, const EndToEndStyle& style) {
  const std::array<PhaseTimes, 3> phases = PhasesOf(layer);
  std::string line = fmt::format("{},{}{}", CsvField(layer.name), style.runName,
                                 ComputeAndExposedCells(phases, style));
  for (const PhaseTimes& phase : phases) {
    line += TimeCell(phase.communication, style) + BandwidthCells(phase, style);
  }
  return line;
}

std::string SumLine(const LayerTable& table) {
  std::array<PhaseTimes, 3> sums;
  for (const LayerTimes& layer : table.layers) {
    const std::array<PhaseTimes, 3> phases = PhasesOf(layer);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i].compute += phases[i].compute;
      sums[i].exposed += phases[i].exposed;
      sums[i].communication += phases[i].communication;
    }
  }
  std::string line =
      fmt::format("SUM,{}{}", kPacketLevel.runName, ComputeAndExposedCells(sums, kPacketLevel));
  for (const PhaseTimes& sum : sums) line += TimeCell(sum.communication) + ",NONE,NONE";
  return line + '\n';
}

}  // namespace

const OutputFormat kEndToEndCsv{
    .name = "EndToEnd.csv",
    .description =
        "from `run`, SimAI's table of the workload's rows; further jobs get `EndToEnd-job1.csv` "
        "and so on",
    .note =
        "This is rank 0's view over all iterations, in µs and **GiB/s**, so its total can be well "
        "below `time_us`, and the last stage's rows are zero. Lines 1 and 2 hold the totals, and "
        "line 3 the column names. Each row then has its compute, exposed and total communication, "
        "algbw and busbw, for the phases fwd, wg and ig, and two lines of sums follow. A phase "
        "without communication has an algbw of `-nan` or `inf`."};

std::string FormatEndToEndCsv(const LayerTable& table) {
  std::string text = OverviewLines(table, kPacketLevel.runName) + ColumnNames(kPacketLevel) +
                     ",workload finished at\n";
  for (const LayerTimes& layer : table.layers) {
    text += LayerCells(layer, kPacketLevel) + TimeCell(table.total) + '\n';
  }
  text += SumLine(table);
  return text + fmt::format("total exposed comm{},total comp{},total time{}\n",
                            TimeCell(table.exposed), TimeCell(table.compute),
                            TimeCell(table.total));
}

std::string FormatAnalyticalEndToEndCsv(const LayerTable& table, const std::string& label) {
  std::string text = OverviewLines(table, label) + ColumnNames(kAnalytical) + '\n';
  for (const LayerTimes& layer : table.layers) text += LayerCells(layer, kAnalytical) + '\n';
  return text;
}

}  // namespace railyard
