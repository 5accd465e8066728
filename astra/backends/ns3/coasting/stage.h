#pragma once

#include <algorithm>

#include "astra/backends/ns3/fast-forward/rhythm.h"
#include "common/log.h"
#include "ns3-module/api/reuse.h"

namespace railyard::coasting {

/// What it takes to simulate some of a job's episodes apart from the rest.
struct Stage {
  /// The least for which a long episode is sampled: about 5 ms in a fat tree, in which DCQCN's
  /// slowest timer runs out several times.
  Picoseconds Horizon() const {
    return 1024 * std::max(FactsOf(live).largest.rtt, 2 * kMicrosecond);
  }

  /// It has no packets.
  ns3::fabric::Network& live;
  const ns3::fabric::RouteResolver& resolver;
  EpisodeSource& source;
  fast_forward::Rhythms& rhythms;
  Log& log;
};

}  // namespace railyard::coasting
