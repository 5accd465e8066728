#pragma once

#include "common/log.h"
#include "common/settings.h"

namespace ns3 {
struct FabricTopology;
}

namespace railyard {

/// The models of `railyard flows`: the HPCC simulator's frames on NICs and switches as they ship,
/// which is the default, and that simulator throughout.
inline constexpr const char* kRdmaModel = "rdma";
inline constexpr const char* kHpccModel = "hpcc";

/// Whether a conf written for SimAI or the HPCC simulator has been read. All of those carry keys
/// that no one would set in a conf for railyard alone.
bool HasPeersConf(const Settings& settings);

/// The variables of NCCL that concern the network rather than the collectives.
void DeclareNcclNetworkKeys(Settings& settings);

/// Presets what MODEL assumes of the network, then what goes with TRANSPORT, and then what suits
/// the congestion control on this fabric. A later preset replaces an earlier one, but never a value
/// of the user's.
void PresetNetwork(Settings& settings, const ns3::FabricTopology& topology, bool hasPeersConf,
                   Log& log);

}  // namespace railyard
