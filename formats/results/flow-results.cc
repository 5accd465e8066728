#include "formats/results/flow-results.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include <fmt/format.h>

namespace railyard {
namespace {

constexpr std::size_t kLongestFlowsKept = 4096;

bool TookLonger(const FlowRecord& a, const FlowRecord& b) {
  return std::tie(a.duration, a.start, a.source, a.destination) >
         std::tie(b.duration, b.start, b.source, b.destination);
}

}  // namespace

FlowResults::FlowResults(OutputFile& flowsCsv) : m_flowsCsv(flowsCsv) {
  m_flowsCsv.Write("src,dst,bytes,start_us,fct_us,ideal_us,slowdown\n");
}

void FlowResults::Add(const FlowRecord& flow) {
  // On links without delay, rounding can leave a flow no time at all.
  const auto atLeastATick = [](Picoseconds time) {
    return static_cast<double>(std::max<Picoseconds>(time, 1));
  };
  const double slowdown = atLeastATick(flow.duration) / atLeastATick(flow.ideal);
  m_flowsCsv.Write(fmt::format("{},{},{},{:.6f},{:.6f},{:.6f},{:.6f}\n", flow.source,
                               flow.destination, flow.bytes, ToMicroseconds(flow.start),
                               ToMicroseconds(flow.duration), ToMicroseconds(flow.ideal),
                               slowdown));
  m_samples.push_back({flow.bytes, slowdown});
  m_totalDurationPs += flow.duration;
  m_longestDuration = std::max(m_longestDuration, flow.duration);
  if (m_longest.size() == kLongestFlowsKept) {
    if (!TookLonger(flow, m_longest.front())) return;
    std::ranges::pop_heap(m_longest, TookLonger);
    m_longest.pop_back();
  }
  m_longest.push_back(flow);
  std::ranges::push_heap(m_longest, TookLonger);
}

SlowdownRecord FlowResults::Summarise(std::size_t begin, std::size_t end) const {
  SlowdownRecord record{.leastBytes = m_samples[begin].bytes, .flows = end - begin};
  std::vector<double> sorted;
  sorted.reserve(record.flows);
  for (std::size_t i = begin; i < end; ++i) {
    record.leastBytes = std::min(record.leastBytes, m_samples[i].bytes);
    record.mostBytes = std::max(record.mostBytes, m_samples[i].bytes);
    sorted.push_back(m_samples[i].slowdown);
  }
  std::sort(sorted.begin(), sorted.end());
  // The index that the HPCC simulator's analysis takes.
  const auto percentile = [&](std::size_t percent) {
    return sorted[sorted.size() * percent / 100];
  };
  record.mean =
      std::accumulate(sorted.begin(), sorted.end(), 0.0) / static_cast<double>(record.flows);
  record.p50 = percentile(50);
  record.p95 = percentile(95);
  record.p99 = percentile(99);
  record.most = sorted.back();
  return record;
}

template <typename Bound>
std::vector<SlowdownRecord> FlowResults::Group(Bound mostBytes) {
  std::sort(m_samples.begin(), m_samples.end(),
            [](const Sample& a, const Sample& b) { return a.bytes < b.bytes; });
  std::vector<SlowdownRecord> groups;
  for (std::size_t begin = 0, end = 0; begin < m_samples.size(); begin = end) {
    const std::uint64_t bound = mostBytes(begin);
    while (end < m_samples.size() && m_samples[end].bytes <= bound) ++end;
    groups.push_back(Summarise(begin, end));
  }
  return groups;
}

std::vector<SlowdownRecord> FlowResults::Twentieths() {
  return Group([&](std::size_t first) {
    constexpr std::size_t kGroups = 20;
    const std::size_t group = first * kGroups / m_samples.size();
    return m_samples[((group + 1) * m_samples.size() - 1) / kGroups].bytes;
  });
}

TrafficRecord FlowResults::Record(std::uint64_t flowsStarted) {
  if (m_samples.empty()) return {.started = flowsStarted};
  TrafficRecord record{
      .started = flowsStarted,
      .slowdown = Summarise(0, m_samples.size()),
      .meanDuration = static_cast<Picoseconds>(m_totalDurationPs / m_samples.size()),
      .longestDuration = m_longestDuration,
      .bySize = Twentieths(),
      .longest = m_longest};
  for (const Sample& sample : m_samples) record.slowdowns.push_back(sample.slowdown);
  std::ranges::sort(record.longest, TookLonger);
  return record;
}

std::string FlowResults::FormatSlowdownCsv() {
  std::string text = "min_bytes,max_bytes,flows,mean,p50,p95,p99,max\n";
  for (const SlowdownRecord& row : Twentieths()) {
    text += fmt::format("{},{},{},{:.6f},{:.6f},{:.6f},{:.6f},{:.6f}\n", row.leastBytes,
                        row.mostBytes, row.flows, row.mean, row.p50, row.p95, row.p99, row.most);
  }
  return text;
}

std::string FlowResults::FormatSlowdownTable() {
  if (m_samples.empty()) return "";
  const auto powerOfTenAbove = [](std::uint64_t bytes) {
    std::uint64_t power = 1000;
    while (power <= bytes) power *= 10;
    return power;
  };
  const auto format = [](std::string_view label, const SlowdownRecord& row) {
    return fmt::format("  {:<18}{:>9}{:>9.2f}{:>9.2f}{:>9.2f}{:>9.2f}{:>9.2f}\n", label, row.flows,
                       row.mean, row.p50, row.p95, row.p99, row.most);
  };
  const std::vector<SlowdownRecord> rows =
      Group([&](std::size_t first) { return powerOfTenAbove(m_samples[first].bytes) - 1; });
  std::string text = fmt::format("{:<20}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}\n", "Slowdown by size",
                                 "flows", "mean", "p50", "p95", "p99", "max");
  for (const SlowdownRecord& row : rows) {
    const std::uint64_t bound = powerOfTenAbove(row.mostBytes);
    text += format(bound == 1000 ? "under " + FormatBytes(bound)
                                 : FormatBytes(bound / 10) + " to " + FormatBytes(bound),
                   row);
  }
  if (rows.size() > 1) text += format("all", Summarise(0, m_samples.size()));
  return text + '\n';
}

}  // namespace railyard
