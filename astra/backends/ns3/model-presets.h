#pragma once

#include "astra/collectives/nccl/hardware-profile.h"
#include "common/log.h"
#include "common/settings.h"

namespace railyard {

/// What `--model simai` assumes of the network. Without a conf file that is SimAI's stock one; with
/// one, keys that it leaves out have SimAI's built-in defaults. Call it once the user's values are
/// in.
void ApplySimaiPresets(Settings& settings, bool hasConf);

/// What `--model nccl` assumes of the network: RoCEv2 and NVLink as they are deployed. Call it once
/// the user's values are in. It warns where a conf written for SimAI sets them aside.
void ApplyNcclPresets(Settings& settings, const HardwareProfile& profile, Log& log);

/// The variables of NCCL that concern the network rather than the collectives.
void DeclareNcclNetworkKeys(Settings& settings);

}  // namespace railyard
