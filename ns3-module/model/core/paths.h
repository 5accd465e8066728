#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "network.h"

namespace ns3::fabric {

struct PathMeasure {
  /// As the peers define it, in whole nanoseconds: twice the delays, and a payload on each link.
  Picoseconds baseRtt = 0;
  /// The links' delays, one way.
  Picoseconds delay = 0;
  std::uint64_t slowestRateBps = std::numeric_limits<std::uint64_t>::max();
  std::uint32_t links = 0;
  bool isRelayed = false;

  std::uint64_t BdpBytes() const;
};

/// `path` ends with kNoPort.
PathMeasure MeasurePath(const Network& net, const PortId* path);

/// The maxima over the first shortest switched path of each pair of hosts. Hosts that are attached
/// alike are measured once, and so are ToRs, so a fat tree costs a path for each pair of pods.
PathLimits FindPathLimits(Network& net);

}  // namespace ns3::fabric
