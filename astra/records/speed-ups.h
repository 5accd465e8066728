#pragma once

#include <cstdint>

namespace railyard {

/// How a run may save time.
struct SpeedUps {
  /// Simulates each distinct episode once, with the same results.
  bool reuse = true;
  /// Also skips steady states, which makes the results approximate.
  bool fastForward = false;
  std::uint32_t threads = 1;
  /// False for traffic that coasting cannot stand in for.
  bool mayCoast = true;
};

}  // namespace railyard
