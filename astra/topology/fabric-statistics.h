#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "astra/topology/fabric-diameter.h"
#include "astra/topology/fabric-tiers.h"

namespace railyard {

struct TierStatistics {
  std::uint64_t nodes = 0;
  /// In use, on all its nodes and on the fullest.
  std::uint64_t ports = 0;
  std::uint64_t mostPorts = 0;
  /// The worst ratio of a switch's capacity down to that up or, if it has none up, sideways. It is
  /// 0 if no switch of the tier has both.
  double oversubscription = 0;
};

struct FabricStatistics {
  std::map<Tier, TierStatistics> tiers;
  /// Counts by the lower tier, the upper tier and the rate.
  std::map<std::tuple<Tier, Tier, std::uint64_t>, std::uint64_t> links;
  std::uint64_t servers = 0;
  /// In each direction.
  double bisectionBps = 0;
  /// The GPUs on the smaller side of the bisection.
  std::uint64_t gpusInHalf = 0;
  FabricDiameter diameter;
};

FabricStatistics MeasureFabric(const ns3::FabricTopology& topology);

/// Tables for a terminal.
std::string FormatFabricStatistics(const FabricStatistics& statistics);

}  // namespace railyard
