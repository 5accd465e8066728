#pragma once

#include "ns3/fabric-topology-generator.h"

#include "astra/topology/fabric-spec.h"
#include "common/flags.h"

namespace railyard {

// The flags of `railyard topo` that size a fat tree from its switches, which SimAI's generator
// cannot.

void DeclareTreeFlags(Flags& flags);
bool HasTreeFlags(const Flags& flags);
/// `cluster` holds what SimAI's flags say.
FabricSpec ReadTreeFlags(const Flags& flags, const ns3::FabricClusterSpec& cluster);

}  // namespace railyard
