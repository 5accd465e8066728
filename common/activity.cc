#include "common/activity.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

struct ActivityList {
  std::mutex mutex;
  std::vector<const Activity*> underWay;
  std::uint64_t begun = 0;
};

ActivityList& Activities() {
  static ActivityList list;
  return list;
}

}  // namespace

Activity::Activity(std::string name, Seconds expected)
    : m_state{.name = std::move(name), .expected = expected} {
  ActivityList& list = Activities();
  const std::lock_guard lock(list.mutex);
  m_state.id = ++list.begun;
  list.underWay.push_back(this);
}

Activity::~Activity() {
  ActivityList& list = Activities();
  const std::lock_guard lock(list.mutex);
  std::erase(list.underWay, this);
}

std::vector<Activity::State> Activity::UnderWay() {
  ActivityList& list = Activities();
  const std::lock_guard lock(list.mutex);
  std::vector<State> states;
  for (const Activity* activity : list.underWay) {
    State& state = states.emplace_back(activity->m_state);
    state.elapsed = std::chrono::steady_clock::now() - activity->m_began;
    state.share = std::clamp(activity->m_share.load(std::memory_order_relaxed), 0.0, 1.0);
  }
  return states;
}

std::string FormatEstimate(Activity::Seconds time) {
  constexpr auto kUnits = std::to_array<std::pair<double, std::string_view>>(
      {{365.25 * 86'400, "years"}, {86'400, "days"}, {3'600, "hours"}, {60, "minutes"}});
  for (const auto& [seconds, name] : kUnits) {
    if (time.count() >= 1.5 * seconds)
      return fmt::format("{:.0f} {}", time.count() / seconds, name);
  }
  return time.count() < 1.5 ? "1 second" : fmt::format("{:.0f} seconds", time.count());
}

}  // namespace railyard
