#pragma once

#include <cstdint>

#include "astra/backends/analytical/server-hardware.h"
#include "astra/system/wiring.h"

namespace railyard {

/// `ranks` GPUs in servers that each have an NVSwitch, with every GPU on one switch at an equal
/// share of its server's NICs.
Wiring WireServers(std::uint32_t ranks, const ServerHardware& server);

}  // namespace railyard
