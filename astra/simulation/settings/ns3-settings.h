#pragma once

#include <cstdint>

#include "astra/backends/ns3/ns3-options.h"
#include "common/log.h"
#include "common/settings.h"

namespace railyard {

/// Declares the keys of the packet-level back end, and of every scheme that is loaded by now.
void DeclareNs3Keys(Settings& settings);

/// Fills in the presets of MODEL and TRANSPORT, and reads the keys that have an effect. Call it
/// once the user's values are in. Throws InputError for a bad value.
Ns3Options ReadNs3Options(Settings& settings, const ns3::FabricTopology& topology,
                          std::uint64_t seed, SpeedUps speedUps, Log& log);

/// Gives the errors and warnings that do not depend on a topology.
void CheckNs3Keys(Settings& settings, Log& log);

}  // namespace railyard
