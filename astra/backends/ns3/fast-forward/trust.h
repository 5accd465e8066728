#pragma once

#include <cstdint>
#include <span>

#include "astra/backends/ns3/fast-forward/pace.h"
#include "ns3-module/api/fast-forward.h"

namespace railyard::fast_forward {

/// So many collectives at once that one's coming to its end changes little for the rest.
inline constexpr std::size_t kCrowd = 16;

/// What two windows have shown.
struct Evidence {
  std::span<const Pace> paces;
  Picoseconds now = 0;
  /// The two windows together.
  Picoseconds span = 0;
  /// Those since the last disturbance.
  std::uint32_t skips = 0;
  std::span<const ns3::fabric::ControlTimer> timers;
  /// Each window was longer than any wait for those timers.
  bool hasSeenTimers = false;
};

/// For how many picoseconds paces that have settled will hold; 0 if they have not.
double TimeOfSettledPaces(const Evidence& evidence);

/// For how long paces that wander about a steady sum may be extended. Each skip then costs each of
/// them a small and random share of its life, and those shares mostly cancel.
double TimeOfWanderingPaces(const Evidence& evidence);

}  // namespace railyard::fast_forward
