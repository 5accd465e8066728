#pragma once

#include <cstdint>
#include <vector>

#include "astra/records/job-record.h"
#include "astra/records/monitor-scope.h"
#include "formats/results/capped-file.h"

namespace railyard {

/// The HPCC simulator's qlen file: for each port of a switch, how many samples so far found its
/// queue in each step of 1,000 bytes. A block is written every 100 ms, and one at the end.
class QueueHistogram {
 public:
  QueueHistogram(Probe& probe, const MonitorScope& scope, CappedFile& file);
  QueueHistogram(const QueueHistogram&) = delete;
  QueueHistogram& operator=(const QueueHistogram&) = delete;

  /// After a complete run, the empty queues are counted on to the window's end or the stop time.
  void Finish(const JobRecord& job);

 private:
  void Sample(Picoseconds now);
  /// Counts the latest steps for each sample that is due by `time`, taken or not.
  void CountUpTo(Picoseconds time);
  void WriteBlocksBefore(Picoseconds time);
  void WriteBlock(Picoseconds time);

  const Probe& m_probe;
  CappedFile& m_file;
  TimeWindow m_window;
  std::vector<ProbedPort> m_ports;
  // By port.
  std::vector<std::uint64_t> m_latestSteps;
  std::vector<std::vector<std::uint64_t>> m_counts;
  std::uint64_t m_samplesCounted = 0;
  Picoseconds m_nextBlock;
  Picoseconds m_lastSample = 0;
};

}  // namespace railyard
