#pragma once

#include <vector>

#include "ns3/fabric-faults.h"

#include "common/settings.h"

namespace ns3::fabric {

void DeclareFaultKeys(railyard::Settings& settings);
/// From FAULTS, FAULT_FILE and the peers' LINK_DOWN.
std::vector<FabricFault> ReadFaults(railyard::Settings& settings);

}  // namespace ns3::fabric
