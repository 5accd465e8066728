#pragma once

#include <memory>

#include "astra/collectives/algorithm-selector.h"
#include "astra/collectives/nccl/hardware-profile.h"
#include "astra/system/network-api.h"
#include "common/log.h"
#include "common/settings.h"

namespace railyard {

/// Holds what --model names, as a preset. It is simai until something sets it.
inline constexpr const char* kModelKey = "MODEL";
inline constexpr const char* kNcclModel = "nccl";
inline constexpr const char* kSimaiModel = "simai";

/// The model's own key, and those of NCCL and of hardware profiles.
void DeclareModelKeys(Settings& settings);

/// Whether collectives and pipelines behave as on real hardware, rather than as in SimAI.
bool FollowsNccl(Settings& settings);

/// The model's choice of algorithms on a cluster. Reads its keys and gives its warnings.
std::unique_ptr<AlgorithmSelector> MakeSelector(const Cluster& cluster, Settings& settings,
                                                Log& log);

}  // namespace railyard
