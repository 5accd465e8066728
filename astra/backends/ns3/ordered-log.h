#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <tuple>
#include <vector>

#include "astra/records/network-record.h"

namespace railyard {

inline auto PlaceInLog(const FlowRecord& flow) {
  return std::tuple(flow.start + flow.duration, flow.source, flow.destination, flow.start,
                    flow.sourcePort, flow.bytes);
}

inline auto PlaceInLog(const PfcRecord& frame) {
  return std::tuple(frame.time, frame.node, frame.port);
}

/// Passes records on in the order of time, although those of a reused episode come late and all at
/// once. It keeps no more than its reader wants.
template <typename Record>
class OrderedLog {
 public:
  void Start(std::function<void(const Record&)> reader, std::uint64_t mostRecords) {
    m_reader = std::move(reader);
    m_wanted = mostRecords;
    m_cutoff = m_reader ? std::numeric_limits<Picoseconds>::max() : -1;
  }

  /// Whether a record of that time could still be passed on, and how many at the most.
  bool Wants(Picoseconds time) const { return time <= m_cutoff; }
  std::uint64_t Wanted() const { return m_wanted; }

  void Add(const Record& record) {
    if (Wants(TimeOf(record))) m_held.push_back(record);
  }

  /// Whether so much is held that it is time for Release.
  bool IsDue() const { return m_held.size() >= m_dueAt; }

  /// No record from before `time` is still to come.
  void Release(Picoseconds time = std::numeric_limits<Picoseconds>::max()) {
    const auto precedes = [](const Record& a, const Record& b) {
      return PlaceInLog(a) < PlaceInLog(b);
    };
    std::stable_sort(m_held.begin(), m_held.end(), precedes);
    if (m_held.size() > m_wanted) {
      m_held.resize(m_wanted);
      m_cutoff = m_held.empty() ? -1 : TimeOf(m_held.back());
    }
    const auto later = std::partition_point(
        m_held.begin(), m_held.end(), [&](const Record& record) { return TimeOf(record) < time; });
    std::for_each(m_held.begin(), later, m_reader);
    m_wanted -= static_cast<std::uint64_t>(later - m_held.begin());
    m_held.erase(m_held.begin(), later);
    m_dueAt = 2 * m_held.size() + kBatch;
  }

 private:
  static constexpr std::size_t kBatch = 1024;

  static Picoseconds TimeOf(const Record& record) { return std::get<0>(PlaceInLog(record)); }

  std::function<void(const Record&)> m_reader;
  std::uint64_t m_wanted = 0;
  Picoseconds m_cutoff = -1;
  std::vector<Record> m_held;
  std::size_t m_dueAt = kBatch;
};

}  // namespace railyard
