#include "astra/workload/traces/gpu-timeline.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <tuple>
#include <unordered_map>

namespace railyard {
namespace {

/// Activities that have ended, as candidates for what a later one waited for.
class EndedActivities {
 public:
  /// In the order of their ends.
  void Add(std::int64_t launch, std::uint64_t index) {
    while (!m_candidates.empty() && m_candidates.back().first >= launch) m_candidates.pop_back();
    m_candidates.emplace_back(launch, index);
  }

  /// The last to end of those that were not launched after `launch`.
  std::optional<std::uint64_t> LastBefore(std::int64_t launch) const {
    const auto after = std::partition_point(m_candidates.begin(), m_candidates.end(),
                                            [&](const auto& one) { return one.first <= launch; });
    if (after == m_candidates.begin()) return std::nullopt;
    return std::prev(after)->second;
  }

 private:
  /// Both launch and end rise along it.
  std::vector<std::pair<std::int64_t, std::uint64_t>> m_candidates;
};

class TimelineSweep {
 public:
  TimelineSweep(const std::deque<GpuActivity>& activities, RankTrace& trace)
      : m_activities(activities), m_trace(trace) {}

  void Append(std::uint64_t index) {
    const GpuActivity& activity = m_activities[index];
    EndUpTo(activity.start);
    std::vector<std::uint64_t> dependencies = DependenciesOf(activity);
    Picoseconds ready = m_activities.front().start;
    for (std::uint64_t& earlier : dependencies) {
      ready = std::max(ready, m_activities[earlier].end);
      earlier = m_lastEntries[earlier];
    }
    const ListRange list = m_trace.AddList(dependencies);
    const auto add = [&](TraceEntry entry) {
      entry.position = activity.position;
      entry.dependencies = list;
      entry.delay = std::max<Picoseconds>(activity.start - ready, 0);
      entry.startNs = (activity.start - m_activities.front().start) / kNanosecond;
      m_trace.entries.push_back(entry);
    };
    for (const TraceEntry& entry : activity.communications) add(entry);
    if (activity.communications.empty()) {
      add({.operation = &kComputeOperation, .duration = activity.end - activity.start});
    } else if (activity.communications.size() > 1) {
      JoinLast(activity.communications.size());
    }
    m_lastEntries.push_back(static_cast<std::uint32_t>(m_trace.entries.size() - 1));
    if (!activity.stream) return;
    m_lastOfStream[activity.stream] = index;
    m_running.emplace(activity.end, index);
  }

 private:
  using Ending = std::pair<Picoseconds, std::uint64_t>;

  void JoinLast(std::size_t count) {
    std::vector<std::uint64_t> batch(count);
    std::iota(batch.begin(), batch.end(), m_trace.entries.size() - count);
    m_trace.entries.push_back(
        {.position = m_trace.entries.back().position, .dependencies = m_trace.AddList(batch)});
  }

  void EndUpTo(Picoseconds time) {
    for (; !m_running.empty() && m_running.top().first <= time; m_running.pop()) {
      const std::uint64_t index = m_running.top().second;
      m_ended.Add(m_activities[index].launch, index);
      if (m_activities[index].communications.empty()) {
        m_endedCompute.Add(m_activities[index].launch, index);
      }
    }
  }

  /// Everything follows its stream. A communication also needs the compute launched before it, and
  /// anything is taken to have waited for what ended while its stream stood idle.
  std::vector<std::uint64_t> DependenciesOf(const GpuActivity& activity) const {
    std::vector<std::uint64_t> dependencies;
    Picoseconds idleSince = std::numeric_limits<Picoseconds>::min();
    if (const auto last = m_lastOfStream.find(activity.stream); last != m_lastOfStream.end()) {
      dependencies.push_back(last->second);
      idleSince = m_activities[last->second].end;
    }
    const auto cause = m_ended.LastBefore(activity.launch);
    if (cause && m_activities[*cause].end > idleSince) dependencies.push_back(*cause);
    const auto producer = m_endedCompute.LastBefore(activity.launch);
    if (!activity.communications.empty() && producer) dependencies.push_back(*producer);
    return dependencies;
  }

  const std::deque<GpuActivity>& m_activities;
  RankTrace& m_trace;
  /// By activity: the entry that ends with it.
  std::vector<std::uint32_t> m_lastEntries;
  std::unordered_map<std::optional<std::int64_t>, std::uint64_t> m_lastOfStream;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> m_running;
  EndedActivities m_ended;
  EndedActivities m_endedCompute;
};

}  // namespace

void AppendGpuTimeline(std::deque<GpuActivity> activities, RankTrace& trace) {
  std::stable_sort(activities.begin(), activities.end(), [](const auto& a, const auto& b) {
    return std::tie(a.start, a.launch) < std::tie(b.start, b.launch);
  });
  trace.hasDependencies = true;
  TimelineSweep sweep(activities, trace);
  for (std::uint64_t index = 0; index < activities.size(); ++index) sweep.Append(index);
}

}  // namespace railyard
