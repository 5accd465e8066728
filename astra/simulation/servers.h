#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra/backends/analytical/server-hardware.h"
#include "astra/simulation/scenario.h"
#include "common/flags.h"

namespace railyard {

/// Of a cluster that has no topology.
inline constexpr std::uint32_t kMostDescribedGpus = 1 << 24;

void DeclareServerFlags(Flags& flags);
Servers ReadServerFlags(const Flags& flags);

/// With SimAI's defaults for what is not given.
ServerHardware HardwareOf(const Servers& servers);

/// The flags that were given and set bandwidths.
std::vector<std::string> BandwidthFlagsOf(const Servers& servers);
/// Those, after the ones that set the size.
std::vector<std::string> GivenFlagsOf(const Servers& servers);

}  // namespace railyard
