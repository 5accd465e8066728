#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra/records/network-record.h"
#include "astra/records/traffic-record.h"
#include "common/output-file.h"

namespace railyard {

/// Writes flows.csv as flows finish, and keeps of each only what the percentiles need.
class FlowResults {
 public:
  explicit FlowResults(OutputFile& flowsCsv);

  void Add(const FlowRecord& flow);

  TrafficRecord Record(std::uint64_t flowsStarted);
  /// A row for each twentieth of the flows by size, as the papers plot them. Flows of one size are
  /// never split between rows.
  std::string FormatSlowdownCsv();
  /// For people: a line for each power of ten in size. Empty if no flow has finished.
  std::string FormatSlowdownTable();

 private:
  struct Sample {
    std::uint64_t bytes = 0;
    double slowdown = 0;
  };

  SlowdownRecord Summarise(std::size_t begin, std::size_t end) const;
  /// Cuts the flows into groups by size. `mostBytes(i)` bounds the group that starts at flow `i`.
  template <typename Bound>
  std::vector<SlowdownRecord> Group(Bound mostBytes);

  std::vector<SlowdownRecord> Twentieths();

  OutputFile& m_flowsCsv;
  std::vector<Sample> m_samples;
  /// A heap, with the shortest of them first.
  std::vector<FlowRecord> m_longest;
  long double m_totalDurationPs = 0;
  Picoseconds m_longestDuration = 0;
};

}  // namespace railyard
