#pragma once

#include <algorithm>
#include <iterator>
#include <limits>
#include <vector>

#include "astra/records/probe.h"

namespace railyard {

/// Where and when a monitor looks.
struct MonitorScope {
  /// By node.
  std::vector<bool> isWatched;
  TimeWindow window;

  std::vector<ProbedPort> PortsOf(const Probe& probe) const {
    std::vector<ProbedPort> ports;
    std::copy_if(probe.Ports().begin(), probe.Ports().end(), std::back_inserter(ports),
                 [&](const ProbedPort& port) { return isWatched[port.node]; });
    return ports;
  }
};

/// Whether the trace's layout, with 16 bits for a node and 8 for a port, can name the port.
inline bool FitsFrameTrace(const ProbedPort& port) {
  return port.node <= std::numeric_limits<std::uint16_t>::max() &&
         port.number <= std::numeric_limits<std::uint8_t>::max();
}

}  // namespace railyard
