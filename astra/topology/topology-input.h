#pragma once

#include <filesystem>

#include "ns3/fabric-topology.h"

#include "common/log.h"

namespace railyard {

/// By its name, or else by a first line that has a key: no topology file has one.
bool IsFabricSpec(const std::filesystem::path& path);

/// Reads a YAML spec, or a topology file of SimAI or of the HPCC simulator.
ns3::FabricTopology ReadTopologyOrSpec(const std::filesystem::path& path, Log& log);

}  // namespace railyard
