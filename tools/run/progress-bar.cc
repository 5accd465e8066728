#include "tools/run/progress-bar.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "tools/study/case-messages.h"

namespace railyard {
namespace {

using ProgressSeconds = ProgressBar::Seconds;

constexpr ProgressSeconds kFirstDrawing{0.5};
/// An activity's first seconds say little of its pace.
constexpr ProgressSeconds kTimeToFindAPace{4};
/// Until then, neither a slow pace nor the lack of one shows that a run is long.
constexpr ProgressSeconds kSilence{10};
constexpr ProgressSeconds kShortestGap{5};
constexpr ProgressSeconds kLongestGap{60};
constexpr std::size_t kBarColumns = 10;
/// A line that wraps cannot be drawn over.
constexpr std::size_t kTerminalColumns = 79;
constexpr std::string_view kClearLine = "\r\033[K";

/// "4:05" or "1:04:05".
std::string AsClock(ProgressSeconds time) {
  const long long whole = std::llround(time.count());
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

/// The whole command counts as one only while it does nothing else.
std::span<const Activity::State> PhasesOf(std::span<const Activity::State> activities) {
  return activities.subspan(activities.size() > 1 ? 1 : 0);
}

bool IsSilent(const Activity::State& phase) {
  return phase.share == 0 && phase.elapsed >= kSilence;
}

std::string DescribeActivities(std::span<const Activity::State> activities) {
  std::string text;
  for (const Activity::State& activity : PhasesOf(activities)) {
    text += (text.empty() ? "" : ", ") + activity.name;
    if (activity.share > 0) text += fmt::format(" {:.1f}%", std::floor(activity.share * 1000) / 10);
  }
  return text;
}

std::string DrawBar(std::span<const Activity::State> activities) {
  const auto first = std::ranges::find_if(activities, [](auto& each) { return each.share > 0; });
  const double share = first == activities.end() ? 0 : first->share;
  return fmt::format("[{:<{}}]", std::string(static_cast<std::size_t>(share * kBarColumns), '#'),
                     kBarColumns);
}

}  // namespace

void ProgressBar::Expect(Seconds time, std::string advice) {
  m_advice = std::move(advice);
  if (time > kLongRun) AnnounceEstimate("", time);
}

void ProgressBar::AnnounceEstimate(const std::string& basis, Seconds time) {
  if (!m_hasAnnounced) TellRunnerOfLongRun(time);
  Announce(basis + "this run will take about " + FormatEstimate(time));
}

void ProgressBar::Announce(const std::string& sentence) {
  if (std::exchange(m_hasAnnounced, true)) return;
  Erase();
  m_out << fmt::format("note: {}{}{}\n", sentence, m_advice.empty() ? "" : "; ", m_advice)
        << std::flush;
}

void ProgressBar::Update(std::span<const Activity::State> activities) {
  if (activities.empty()) return;
  const Seconds elapsed = activities.front().elapsed;
  const std::optional<Seconds> left = TimeLeft(activities);
  if (elapsed >= kSilence && left && elapsed + *left > kLongRun)
    AnnounceEstimate("at its pace so far, ", elapsed + *left);
  if (elapsed > kLongRun) Announce("this run has taken a minute, and cannot tell its end yet");

  const std::string text =
      fmt::format("{}; {} elapsed{}", DescribeActivities(activities), AsClock(elapsed),
                  left ? fmt::format(", about {} left", FormatEstimate(*left)) : "");
  if (m_style == Style::Terminal) {
    if (std::exchange(m_yields, false) || elapsed < kFirstDrawing) return;
    std::string line = DrawBar(activities) + ' ' + text;
    line.resize(std::min(line.size(), kTerminalColumns));
    m_out << std::string(kClearLine) + line << std::flush;
    m_visible = true;
    return;
  }
  const bool mayBeLong = m_hasAnnounced || std::ranges::any_of(PhasesOf(activities), IsSilent);
  if (mayBeLong && elapsed - m_lastLine >= std::clamp(m_lastLine / 4, kShortestGap, kLongestGap)) {
    m_lastLine = elapsed;
    m_out << fmt::format("progress: {}\n", text) << std::flush;
  }
}

void ProgressBar::Erase() {
  m_yields = true;
  if (std::exchange(m_visible, false)) m_out << kClearLine << std::flush;
}

/// No activity ends before those within it.
std::optional<ProgressSeconds> ProgressBar::TimeLeft(std::span<const Activity::State> activities) {
  m_paces.resize(activities.size());
  std::optional<Seconds> left;
  for (std::size_t depth = 0; depth < activities.size(); ++depth)
    left = std::max(left, m_paces[depth].TimeLeft(activities[depth]));
  return left;
}

std::optional<ProgressSeconds> ProgressBar::Pace::TimeLeft(const Activity::State& activity) {
  if (id != activity.id) *this = {.id = activity.id};
  if (activity.elapsed >= 2 * newer.elapsed)
    older = std::exchange(newer, {activity.elapsed, activity.share});
  if (activity.elapsed < kTimeToFindAPace || activity.share == 0) {
    if (activity.expected <= activity.elapsed) return std::nullopt;
    return activity.expected - activity.elapsed;
  }
  const Mark from = activity.share > older.share ? older : Mark();
  return (activity.elapsed - from.elapsed) * (1 - activity.share) / (activity.share - from.share);
}

}  // namespace railyard
