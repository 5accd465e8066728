#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "common/units.h"

namespace ns3::fabric {

/// Decides by the wall clock when threads pay. It keeps a balance of the time that they have saved,
/// and lets them lose only that and a small share of the time spent without them.
class ThreadingPolicy {
 public:
  using Seconds = std::chrono::duration<double>;

  /// A window with fewer events is not worth handing to other threads.
  static constexpr std::uint64_t kThinWindowEvents = 96;

  /// `setUp` is about what the threads cost before they do any work.
  ThreadingPolicy(railyard::Picoseconds window, Seconds setUp);

  /// Leaves the time since the last call out of the account.
  void SkipTime() { Lap(); }
  /// Leaves out time that one thread would have spent too.
  void Excuse(Seconds time) { m_balance += time; }
  /// One thread has run `events` more, up to `now`. Gives whether to divide the fabric.
  bool AfterEventsAlone(std::uint64_t events, railyard::Picoseconds now);
  /// `work` is the processor time of all threads in a window. Gives whether to stay divided.
  bool AfterWindow(std::uint64_t events, Seconds work);

 private:
  Seconds Lap();

  railyard::Picoseconds m_window;
  railyard::Picoseconds m_lastTime = 0;
  std::chrono::steady_clock::time_point m_lapStart = std::chrono::steady_clock::now();
  /// It starts at about what a program takes to load.
  Seconds m_total{0.01};
  Seconds m_balance;
  /// The debt from dividing the fabric and from a first, cold window. It must be repaid, but does
  /// not end the spell of threads that it has bought.
  std::optional<Seconds> m_loan;
  /// Lately, on one thread.
  Seconds m_timeOfAnEvent{};
  std::uint32_t m_thinWindows = 0;
};

}  // namespace ns3::fabric
