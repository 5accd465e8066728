#include "formats/param/replay-tables.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "astra/records/job-record.h"
#include "common/percentile.h"

namespace railyard {
namespace {

double SumOfAll(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

std::string ReplayHeading(std::string_view title) {
  return fmt::format("\n{0:=<20} {1} {0:=<20}\n", "", title);
}

std::string BetweenRules(std::string_view line) {
  return fmt::format("{0:-<50}\n{1}\n{0:-<50}\n", "", line);
}

std::string SizeStatistics(std::string_view side, const std::vector<double>& sorted) {
  if (sorted.empty()) return "";
  const double sum = SumOfAll(sorted);
  return fmt::format(
      "Size of {} tensors (bytes)\n {:>10} {:>15} {:>10} {:>13} {:>13} {:>13}\n"
      "{:>10.2f} {:15.2f} {:10.2f} {:15.2f} {:15.2f} {:15.2f}\n",
      side, "Total (MB)", "Max.", "Min.", "Average", "p50", "p95", sum / (1 << 20), sorted.back(),
      sorted.front(), sum / static_cast<double>(sorted.size()), Percentile(sorted, 50),
      Percentile(sorted, 95));
}

std::string LatencyStatistics(std::string_view title, std::vector<double> times) {
  std::ranges::sort(times);
  const double sum = SumOfAll(times);
  return fmt::format(
      "{}\n {:>10} {:>10} {:>10} {:>10} {:>10} {:>10}\n"
      " {:10.2f} {:10.2f} {:10.2f} {:10.2f} {:10.2f} {:10.2f}\n",
      title, "Total", "Max.", "Min.", "Average", "p50", "p95", sum, times.back(), times.front(),
      sum / static_cast<double>(times.size()), Percentile(times, 50), Percentile(times, 95));
}

struct OperationLatencies {
  std::string_view name;
  std::vector<double> replayedUs;
  double measuredUs = 0;
};

template <typename Wanted>
std::vector<OperationLatencies> LatenciesByName(const RankReplay& replay, Wanted wanted) {
  std::vector<OperationLatencies> operations;
  for (const ReplayedEntry& entry : replay.entries) {
    if (!wanted(entry)) continue;
    auto same = std::ranges::find(operations, entry.name, &OperationLatencies::name);
    if (same == operations.end()) same = operations.insert(same, {.name = entry.name});
    same->replayedUs.push_back(ToMicroseconds(entry.latency));
    same->measuredUs += ToMicroseconds(entry.measured.value_or(0));
  }
  return operations;
}

std::vector<std::string> TotalsLines(const TraceSizes& trace) {
  const auto total = [](const std::vector<double>& bytes) {
    return bytes.empty() ? "-" : fmt::format("{:.0f}", SumOfAll(bytes));
  };
  std::vector<std::string> lines;
  for (const OperationSizes& operation : trace.operations) {
    lines.push_back(fmt::format("{:<20} {:>9} {:>16} {:>16}\n", operation.name, operation.count,
                                total(operation.inBytes), total(operation.outBytes)));
  }
  return lines;
}

}  // namespace

std::string FormatMessageSizes(const TraceSizes& trace) {
  std::string text =
      fmt::format("\n+++++ {} msgs recorded in {} +++++\n", trace.entries, trace.source) +
      ReplayHeading("Message size statistics");
  for (const OperationSizes& operation : trace.operations) {
    if (operation.inBytes.empty()) continue;
    text += BetweenRules(fmt::format("+ {} {}", operation.count, operation.name)) +
            SizeStatistics("Input", operation.inBytes) +
            SizeStatistics("Output", operation.outBytes);
  }
  return text;
}

std::string FormatTraceTotals(const std::vector<TraceSizes>& traces) {
  std::string text = ReplayHeading("Totals for each rank") +
                     fmt::format("{:<12} {:<20} {:>9} {:>16} {:>16}\n", "ranks", "operation",
                                 "count", "input bytes", "output bytes");
  for (std::size_t first = 0, last = 0; first < traces.size(); first = ++last) {
    const std::vector<std::string> lines = TotalsLines(traces[first]);
    while (last + 1 < traces.size() && traces[last + 1].rank == traces[last].rank.value_or(0) + 1 &&
           TotalsLines(traces[last + 1]) == lines) {
      ++last;
    }
    std::string ranks = traces[first].rank ? std::to_string(*traces[first].rank) : "all";
    if (last > first) ranks += fmt::format("-{}", traces[last].rank.value_or(0));
    for (const std::string& line : lines) text += fmt::format("{:<12} {}", ranks, line);
  }
  return text;
}

std::string FormatReplayLatencies(const RankReplay& replay) {
  const auto operations = LatenciesByName(replay, [](auto& entry) { return !entry.isCompute; });
  double allUs = 0;
  for (const OperationLatencies& operation : operations) allUs += SumOfAll(operation.replayedUs);
  std::string text = ReplayHeading("Performance of replayed comms") +
                     BetweenRules(fmt::format(" Total latency (us) of comms in trace {:.2f}: ",
                                              ToMicroseconds(replay.time)));
  for (const OperationLatencies& operation : operations) {
    const double percent = allUs > 0 ? 100 * SumOfAll(operation.replayedUs) / allUs : 0;
    text += BetweenRules(fmt::format(" Replayed {} {} ({:.2f}%): ", operation.replayedUs.size(),
                                     operation.name, percent)) +
            LatencyStatistics("Latency (us)", operation.replayedUs);
  }
  return text;
}

std::string FormatBatchLatencies(const RankReplay& replay, std::uint64_t length) {
  const auto isWait = [](const ReplayedEntry& entry) { return entry.name == "wait"; };
  const bool hasWaits = std::ranges::any_of(replay.entries, isWait);
  std::vector<double> batchesMs;
  std::optional<Interval> batch;
  std::uint32_t pass = 0;
  std::uint64_t counted = 0;
  for (const ReplayedEntry& entry : replay.entries) {
    if (entry.isCompute) continue;
    if (std::exchange(pass, entry.replay) != entry.replay || !batch) {
      batch = {entry.start, entry.start};
      counted = 0;
    }
    batch->begin = std::min(batch->begin, entry.start);
    if (hasWaits && !isWait(entry)) continue;
    batch->end = std::max(batch->end, entry.start + entry.latency);
    if (++counted < length) continue;
    batchesMs.push_back(ToMicroseconds(batch->end - batch->begin) / 1e3);
    batch.reset();
  }
  const std::string title = fmt::format("Batch Latency (ms) of {} batches", batchesMs.size());
  return ReplayHeading("Batch Latency Performance") +
         (batchesMs.empty() ? fmt::format("No batch of {} was completed\n", length)
                            : LatencyStatistics(title, batchesMs));
}

std::string FormatMeasuredComparison(const RankReplay& replay) {
  const auto operations =
      LatenciesByName(replay, [](auto& entry) { return entry.measured.has_value(); });
  if (operations.empty()) return "";
  const auto line = [](std::string_view name, std::size_t count, double replayed, double measured) {
    return fmt::format("{:<20} {:>9} {:>16.2f} {:>16.2f} {:>9}\n", name, count, replayed, measured,
                       measured > 0 ? fmt::format("{:.3f}", replayed / measured) : "-");
  };
  std::string text = ReplayHeading(fmt::format("Replayed and measured on rank {}", replay.rank)) +
                     fmt::format("{:<20} {:>9} {:>16} {:>16} {:>9}\n", "operation", "count",
                                 "replayed (us)", "measured (us)", "ratio");
  for (const OperationLatencies& operation : operations) {
    text += line(operation.name, operation.replayedUs.size(), SumOfAll(operation.replayedUs),
                 operation.measuredUs);
  }
  if (replay.measuredTime) {
    text += line("whole trace", replay.entries.size(), ToMicroseconds(replay.time),
                 ToMicroseconds(*replay.measuredTime));
  }
  return text;
}

}  // namespace railyard
