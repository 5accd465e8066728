#pragma once

#include "network.h"

namespace ns3::fabric {

inline constexpr std::uint32_t kEventsPerPoll = 1U << 12U;
/// A few milliseconds of wall time.
inline constexpr std::uint32_t kEventsPerHeartbeat = 1U << 17U;

/// Runs events until none is left before the calendar's limit, which they may lower.
void RunEvents(Network& net);

}  // namespace ns3::fabric
