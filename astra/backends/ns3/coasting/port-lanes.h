#pragma once

#include <cstdint>
#include <vector>

#include "astra/backends/ns3/reuse/reuse-cache.h"

namespace railyard::coasting {

/// The lanes that use a port, each once for every queue pair of it that does.
struct PortLanes {
  std::vector<std::uint32_t> data;
  std::vector<std::uint32_t> replies;
};

/// By port of the footprint.
inline std::vector<PortLanes> LanesOfPorts(const reuse::ResolvedRoutes& resolved) {
  std::vector<PortLanes> ports(resolved.footprint.ports.size());
  const auto& routesOfLane = resolved.table->subTopology.routes;
  for (std::uint32_t lane = 0; lane < routesOfLane.size(); ++lane) {
    for (const std::vector<ns3::fabric::PortId>& route : routesOfLane[lane]) {
      bool isOutbound = true;
      for (const ns3::fabric::PortId port : route) {
        if (port == ns3::fabric::kNoPort) {
          isOutbound = false;
        } else {
          (isOutbound ? ports[port].data : ports[port].replies).push_back(lane);
        }
      }
    }
  }
  return ports;
}

}  // namespace railyard::coasting
