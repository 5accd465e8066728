#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "astra/workload/flows/flow-sizes.h"
#include "astra/workload/flows/flow-stream.h"

namespace railyard {

/// What every generator is given. The same seed gives the same flows with any standard library.
struct TrafficFrame {
  /// At least two.
  std::vector<FlowHost> hosts;
  Picoseconds start = 0;
  /// For how long flows keep arriving, where they do.
  Picoseconds duration = 0;
  std::uint64_t seed = 1;
};

/// Each host starts flows to any other at random, whose payload comes to `load` of its rate.
FlowStream PoissonFlows(const TrafficFrame& frame, const FlowSizes& sizes, double load);

struct Incast {
  /// Fewer than there are hosts.
  std::uint32_t senders = 0;
  std::uint64_t bytes = 0;
  /// The node of a host. Without one, each incast draws its own, as it does its senders.
  std::optional<std::uint32_t> receiver;
  /// Repeats the incast at even intervals, so that it comes to this share of all hosts' rates.
  std::optional<double> load;
};

FlowStream IncastFlows(const TrafficFrame& frame, const Incast& incast);

/// Every host sends one flow and receives one.
FlowStream PermutationFlows(const TrafficFrame& frame, std::uint64_t bytes);

}  // namespace railyard
