#include "formats/monitors/queue-histogram.h"

#include <algorithm>

#include <fmt/format.h>

namespace railyard {
namespace {

// The HPCC simulator has no keys for these.
constexpr Picoseconds kHistogramInterval = 100 * kNanosecond;
constexpr Picoseconds kBlockInterval = 100 * kMillisecond;
constexpr std::uint64_t kStepBytes = 1000;

Picoseconds RoundedUp(Picoseconds time, Picoseconds unit) {
  return (time + unit - 1) / unit * unit;
}

}  // namespace

QueueHistogram::QueueHistogram(Probe& probe, const MonitorScope& scope, CappedFile& file)
    : m_probe(probe),
      m_file(file),
      m_window(scope.window),
      m_ports(scope.PortsOf(probe)),
      m_nextBlock(RoundedUp(m_window.begin, kBlockInterval)) {
  std::erase_if(m_ports, [](const ProbedPort& port) { return port.nodeType != NodeType::Switch; });
  m_latestSteps.resize(m_ports.size());
  m_counts.resize(m_ports.size());
  m_window.end = m_window.begin + RoundedUp(m_window.end - m_window.begin, kHistogramInterval);
  probe.SampleEvery(kHistogramInterval, m_window, [this](Picoseconds now) {
    Sample(now);
    return false;
  });
}

void QueueHistogram::Finish(const JobRecord& job) {
  Picoseconds end = std::min(m_window.end, m_probe.StopTime());
  if (!job.complete || end >= kClockRange) end = std::min(end, std::max(job.time, m_lastSample));
  if (end < m_window.begin) return;
  WriteBlocksBefore(end);
  WriteBlock(end);
}

void QueueHistogram::Sample(Picoseconds now) {
  WriteBlocksBefore(now);
  CountUpTo(now - kHistogramInterval);
  m_lastSample = now;
  for (std::size_t i = 0; i < m_ports.size(); ++i) {
    m_latestSteps[i] = m_probe.Read(m_ports[i]).TotalQueueBytes() / kStepBytes;
  }
}

void QueueHistogram::CountUpTo(Picoseconds time) {
  if (time < m_window.begin) return;
  const auto due = static_cast<std::uint64_t>((time - m_window.begin) / kHistogramInterval + 1);
  if (due <= m_samplesCounted) return;
  for (std::size_t i = 0; i < m_ports.size(); ++i) {
    if (m_counts[i].size() <= m_latestSteps[i]) m_counts[i].resize(m_latestSteps[i] + 1);
    m_counts[i][m_latestSteps[i]] += due - m_samplesCounted;
  }
  m_samplesCounted = due;
}

void QueueHistogram::WriteBlocksBefore(Picoseconds time) {
  for (; m_nextBlock < time && !m_file.IsCut(); m_nextBlock += kBlockInterval) {
    WriteBlock(m_nextBlock);
  }
}

void QueueHistogram::WriteBlock(Picoseconds time) {
  CountUpTo(time);
  if (OutputFile* output = m_file.NextLine()) {
    output->Write(fmt::format("time: {}\n", time / kNanosecond));
  }
  for (std::size_t i = 0; i < m_ports.size(); ++i) {
    OutputFile* const output = m_file.NextLine();
    if (output == nullptr) return;
    output->Write(
        fmt::format("{} {} {}\n", m_ports[i].node, m_ports[i].number, fmt::join(m_counts[i], " ")));
  }
}

}  // namespace railyard
