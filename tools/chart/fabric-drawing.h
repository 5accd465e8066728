#pragma once

#include <string>
#include <string_view>

#include "ns3/fabric-topology.h"

namespace railyard {

/// An SVG file of the fabric by tiers, with its links coloured by their rate.
std::string DrawFabric(const ns3::FabricTopology& topology, std::string_view title);

}  // namespace railyard
