#pragma once

#include <string>
#include <string_view>

#include "astra/records/topology-record.h"

namespace railyard {

/// An SVG file of the fabric by tiers, with its links coloured by their rate.
std::string DrawFabric(const TopologyRecord& topology, std::string_view title);

}  // namespace railyard
