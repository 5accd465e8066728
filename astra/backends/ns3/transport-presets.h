#pragma once

#include "common/log.h"
#include "common/settings.h"

namespace ns3 {
struct FabricTopology;
}

namespace railyard {

void DeclareTransportKey(Settings& settings);

/// Presets the keys that go with TRANSPORT and with the congestion control that results, sized from
/// the fabric. A model of another simulator keeps what that simulator has of its own. Call it once
/// the model's presets are in.
void ApplyTransportPresets(Settings& settings, const ns3::FabricTopology& topology, Log& log);

}  // namespace railyard
