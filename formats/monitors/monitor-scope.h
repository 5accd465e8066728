#pragma once

#include <algorithm>
#include <iterator>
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

}  // namespace railyard
