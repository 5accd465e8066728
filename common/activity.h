#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace railyard {

/// Says what the program is doing for as long as it exists, and how far that has got. It prints
/// nothing: whoever shows progress asks UnderWay, from any thread.
class Activity {
 public:
  using Seconds = std::chrono::duration<double>;

  struct State {
    /// Unique in the process.
    std::uint64_t id = 0;
    std::string name;
    Seconds elapsed{0};
    /// From 0 to 1. It stays 0 in an activity that cannot tell.
    double share = 0;
    /// What it was expected to take at its start; 0 if that is unknown.
    Seconds expected{0};
  };

  /// `name` is such as "reading the traces".
  explicit Activity(std::string name, Seconds expected = {});
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  void SetShare(double share) { m_share.store(share, std::memory_order_relaxed); }
  void SetDone(std::uint64_t done, std::uint64_t total) {
    SetShare(total == 0 ? 0 : static_cast<double>(done) / static_cast<double>(total));
  }

  /// The oldest first.
  static std::vector<State> UnderWay();

 private:
  State m_state;
  std::chrono::steady_clock::time_point m_began = std::chrono::steady_clock::now();
  std::atomic<double> m_share = 0;
};

/// A run that takes longer is announced.
inline constexpr Activity::Seconds kLongRun{60};

/// "40 seconds", "12 minutes", "3 days": as exact as an estimate is.
std::string FormatEstimate(Activity::Seconds time);

}  // namespace railyard
