#pragma once

#include <filesystem>
#include <vector>

#include "ns3/fabric-faults.h"

#include "common/settings.h"

namespace ns3::fabric {

void DeclareFaultKeys(railyard::Settings& settings);
std::vector<FabricFault> ReadFaultFile(const std::filesystem::path& path);
/// From FAULTS, FAULT_FILE and the peers' LINK_DOWN.
std::vector<FabricFault> ReadFaults(railyard::Settings& settings);

}  // namespace ns3::fabric
