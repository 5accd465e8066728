#pragma once

#include "ns3/fabric-topology.h"

#include "astra/topology/fabric-spec.h"
#include "common/log.h"

namespace railyard {

/// The graph of a spec, with its edits. Ids run through the GPUs, NVSwitches, ToRs, spines and
/// cores. Throws an InputError if the spec is impossible.
ns3::FabricTopology BuildFabric(const FabricSpec& spec, Log& log);

}  // namespace railyard
