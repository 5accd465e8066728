#include "formats/results/flow-tables.h"

#include <fmt/core.h>

namespace railyard {

const OutputFormat kFlowsCsv{.name = "flows.csv",
                             .description = "a row for each plain flow, as it finishes",
                             .fields = {{"src", "the source node"},
                                        {"dst", "the destination node"},
                                        {"bytes", "its payload"},
                                        {"start_us", "when it started"},
                                        {"fct_us", "from then until its source had the last ACK"},
                                        {"ideal_us", "the least time that it could take alone"},
                                        {"slowdown", "`fct_us` over `ideal_us`"}}};

const OutputFormat kSlowdownCsv{
    .name = "slowdown.csv",
    .description = "a row for each twentieth of those flows by size",
    .fields = {{"min_bytes", "the row's smallest flow; flows of one size share a row"},
               {"max_bytes", "its largest"},
               {"flows", "how many it has"},
               {"mean", "their mean slowdown"},
               {"p50", "the median"},
               {"p95", "the 95th percentile"},
               {"p99", "the 99th"},
               {"max", "the largest"}}};

std::string FormatFlowsCsvHeader() {
  return CsvHeader(kFlowsCsv.fields);
}

std::string FormatFlowsCsvRow(const FlowRecord& flow) {
  return fmt::format("{},{},{},{:.6f},{:.6f},{:.6f},{:.6f}\n", flow.source, flow.destination,
                     flow.bytes, ToMicroseconds(flow.start), ToMicroseconds(flow.duration),
                     ToMicroseconds(flow.ideal), SlowdownOf(flow));
}

std::string FormatSlowdownCsv(const TrafficRecord& traffic) {
  std::string text = CsvHeader(kSlowdownCsv.fields);
  for (const SlowdownRecord& row : traffic.bySize) {
    text += fmt::format("{},{},{},{:.6f},{:.6f},{:.6f},{:.6f},{:.6f}\n", row.leastBytes,
                        row.mostBytes, row.flows, row.mean, row.p50, row.p95, row.p99, row.most);
  }
  return text;
}

std::string FormatSlowdownTable(const TrafficRecord& traffic) {
  if (traffic.byPowerOfTen.empty()) return "";
  const auto format = [](std::string_view label, const SlowdownRecord& row) {
    return fmt::format("  {:<18}{:>9}{:>9.2f}{:>9.2f}{:>9.2f}{:>9.2f}{:>9.2f}\n", label, row.flows,
                       row.mean, row.p50, row.p95, row.p99, row.most);
  };
  const std::vector<SlowdownRecord>& rows = traffic.byPowerOfTen;
  std::string text = fmt::format("{:<20}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}\n", "Slowdown by size",
                                 "flows", "mean", "p50", "p95", "p99", "max");
  for (const SlowdownRecord& row : rows) {
    const std::uint64_t bound = PowerOfTenAbove(row.mostBytes);
    text += format(bound == 1000 ? "under " + FormatBytes(bound)
                                 : FormatBytes(bound / 10) + " to " + FormatBytes(bound),
                   row);
  }
  if (rows.size() > 1) text += format("all", traffic.slowdown);
  return text + '\n';
}

}  // namespace railyard
