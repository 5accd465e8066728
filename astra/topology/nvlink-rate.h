#pragma once

#include <cstdint>
#include <string_view>

#include "ns3/fabric-topology.h"

namespace railyard {

/// What a GPU of this type has in one direction over all its NVLinks, by its data sheet. A type
/// that has no hardware profile gets the rate of the profile that stands in for it.
std::uint64_t NominalNvlinkBps(std::string_view gpuType);

/// What a SimAI topology file gives such a GPU. SimAI's generator writes 2880 Gbit/s for 3600,
/// which already allows for NVLink's overhead.
std::uint64_t SimaiNvlinkBps(std::string_view gpuType);

/// For a model that charges that overhead itself: gives NVLink its nominal rates back if the
/// fastest GPUs have SimAI's reduced one, in all or on each link. Gives whether it did.
bool RestoreNominalNvlinkRates(ns3::FabricTopology& topology);

}  // namespace railyard
