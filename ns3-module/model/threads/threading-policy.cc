#include "threading-policy.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ns3::fabric {
namespace {

using std::chrono_literals::operator""ms;

/// The share of one thread's time that may be lost in trying several.
constexpr double kTrialShare = 0.02;
/// Divided among threads, the same events take up to this much more processor time.
constexpr double kOverhead = 1.2;
/// Old savings must not pay for a long stretch of losses.
constexpr ThreadingPolicy::Seconds kMostSavings = 100ms;
/// Cold caches and sleeping threads make the first windows slow.
constexpr ThreadingPolicy::Seconds kMostDebt = 10ms;
constexpr std::uint32_t kMostThinWindows = 32;
constexpr double kWeightOfALap = 0.125;

}  // namespace

ThreadingPolicy::ThreadingPolicy(railyard::Picoseconds window, Seconds setUp)
    : m_window(window), m_balance(-setUp) {}

bool ThreadingPolicy::AfterEventsAlone(std::uint64_t events, railyard::Picoseconds now) {
  const Seconds lap = Lap();
  m_balance = std::min(m_balance + kTrialShare * lap, kMostSavings);
  // A lap may also hold a long pause, or begin with a cold cache, which must not count for much.
  const Seconds ofAnEvent = lap / events;
  m_timeOfAnEvent =
      m_timeOfAnEvent == Seconds::zero()
          ? ofAnEvent
          : std::lerp(1.0, std::min(ofAnEvent / m_timeOfAnEvent, 2.0), kWeightOfALap) *
                m_timeOfAnEvent;
  m_thinWindows = 0;
  m_loan.reset();
  const auto windows =
      static_cast<std::uint64_t>((now - std::exchange(m_lastTime, now)) / m_window);
  return m_balance >= Seconds::zero() && events >= 2 * kThinWindowEvents * windows;
}

bool ThreadingPolicy::AfterWindow(std::uint64_t events, Seconds work) {
  // Threads on distant cores spend most of their time waiting for each other's memory.
  const Seconds alone = std::min(work / kOverhead, events * m_timeOfAnEvent);
  m_balance = std::min(m_balance + alone - Lap(), kMostSavings);
  if (!m_loan) m_loan = std::max(Seconds::zero(), -m_balance);
  m_thinWindows = events < kThinWindowEvents ? m_thinWindows + 1 : 0;
  return m_thinWindows < kMostThinWindows &&
         -m_balance < *m_loan + std::min(kMostDebt, kTrialShare * m_total);
}

ThreadingPolicy::Seconds ThreadingPolicy::Lap() {
  const auto now = std::chrono::steady_clock::now();
  const Seconds lap = now - std::exchange(m_lapStart, now);
  m_total += lap;
  return lap;
}

}  // namespace ns3::fabric
