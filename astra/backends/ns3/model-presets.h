#pragma once

#include "astra/collectives/nccl/hardware-profile.h"
#include "common/log.h"
#include "common/settings.h"

namespace railyard {

/// Whether a conf written for SimAI or the HPCC simulator has been read. All of those carry keys
/// that no one would set in a conf for railyard alone.
bool HasPeersConf(const Settings& settings);

/// What `--model simai` assumes of the network: SimAI's stock conf. Keys that a conf written for
/// SimAI leaves out have SimAI's built-in defaults instead. Call it once the user's values are in.
void ApplySimaiPresets(Settings& settings, bool hasPeersConf);

/// What `--model nccl` assumes of the network: RoCEv2's frames and native NVLink. Call it once
/// the user's values are in. It warns where a conf written for SimAI sets them aside.
void ApplyNcclPresets(Settings& settings, const HardwareProfile& profile, Log& log);

/// The variables of NCCL that concern the network rather than the collectives.
void DeclareNcclNetworkKeys(Settings& settings);

}  // namespace railyard
