#include "astra/system/slow-gpus.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

constexpr const char* kSlowGpusKey = "SLOW_GPUS";
constexpr const char* kLateGpusKey = "LATE_GPUS";
constexpr double kLargestSlowdown = 1e6;

/// A key whose value is a list such as 3:A,8-15:B.
template <typename Value>
struct RankKey {
  const char* name;
  /// What A and B are.
  std::string noun;
  Value (*read)(Fields& fields, const std::string& what);

  std::map<std::uint32_t, Value> Read(Settings& settings, std::uint32_t ranks) const {
    return settings.Read(name, [&](Fields& list) {
      std::map<std::uint32_t, Value> values;
      while (!list.AtEnd()) {
        for (const std::string& entry : Split(list.Word(name), ',')) {
          if (!entry.empty()) Add(entry, list.Where(), ranks, values);
        }
      }
      return values;
    });
  }

  void Add(const std::string& entry, const Location& where, std::uint32_t ranks,
           std::map<std::uint32_t, Value>& values) const {
    const std::vector<std::string> halves = Split(entry, ':');
    const std::vector<std::string> ends = Split(halves.front(), '-');
    if (halves.size() != 2 || ends.empty() || ends.size() > 2) {
      throw InputError(where, fmt::format("{0} holds {1}, expected RANK:{2} or FIRST-LAST:{2}",
                                          name, Quoted(entry), ToUpper(noun)));
    }
    const std::string place = fmt::format("of {} in {}", Quoted(entry), name);
    Fields numbers({ends.front(), ends.back(), halves.back()}, where);
    const std::uint32_t first = numbers.Count32("the rank " + place, 0, ranks - 1);
    const std::uint32_t last = numbers.Count32("the last rank " + place, first, ranks - 1);
    const Value value = read(numbers, fmt::format("the {} {}", noun, place));
    for (std::uint32_t rank = first; rank <= last; ++rank) {
      if (values.emplace(rank, value).second) continue;
      numbers.Fail(fmt::format("{} names rank {} twice, expected one {}", name, rank, noun));
    }
  }
};

double ReadSlowdown(Fields& fields, const std::string& what) {
  return fields.Number(what, 1, kLargestSlowdown);
}

Picoseconds ReadLateness(Fields& fields, const std::string& what) {
  return fields.Duration(what, kMicrosecond);
}

template <typename Value>
void WarnOfFirstIdle(const char* key, const std::map<std::uint32_t, Value>& values,
                     const TaskGraph& graph, Log& log) {
  const auto idle = std::find_if(values.begin(), values.end(),
                                 [&](const auto& entry) { return graph.IsIdle(entry.first); });
  if (idle == values.end()) return;
  log.Warn(fmt::format("{} names GPU {}, on which no rank is placed", key, idle->first));
}

}  // namespace

void SlowGpus::DeclareKeys(Settings& settings) {
  settings.Declare(
      {kSlowGpusKey, "", "GPUs whose compute takes a multiple of its time, as in 3:1.5,8-15:1.2"});
  settings.Declare(
      {kLateGpusKey, "", "GPUs that begin after their job's start, as in 3:20ms,8-15:500us"});
}

SlowGpus::SlowGpus(Settings& settings, std::uint32_t ranks)
    : m_latenessOfRank(
          RankKey<Picoseconds>{kLateGpusKey, "delay", ReadLateness}.Read(settings, ranks)),
      m_factorOfRank(RankKey<double>{kSlowGpusKey, "factor", ReadSlowdown}.Read(settings, ranks)) {}

Picoseconds SlowGpus::LatenessOf(std::uint32_t rank) const {
  const auto late = m_latenessOfRank.find(rank);
  return late == m_latenessOfRank.end() ? 0 : late->second;
}

void SlowGpus::WarnOfIdle(const TaskGraph& graph, Log& log) const {
  WarnOfFirstIdle(kSlowGpusKey, m_factorOfRank, graph, log);
  WarnOfFirstIdle(kLateGpusKey, m_latenessOfRank, graph, log);
}

Picoseconds SlowGpus::DurationOf(const Task& task, std::uint32_t rank) const {
  const auto slow = m_factorOfRank.find(rank);
  if (slow == m_factorOfRank.end() || task.kind != TaskKind::Compute) return task.duration;
  return std::llround(std::min(static_cast<double>(task.duration) * slow->second,
                               static_cast<double>(kClockRange)));
}

}  // namespace railyard
