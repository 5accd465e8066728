#pragma once

#include <string_view>

#include "common/settings.h"

namespace railyard {

/// The models of `railyard flows`: the HPCC simulator's frames on NICs and switches as they ship,
/// which is the default, and that simulator throughout.
inline constexpr const char* kRdmaModel = "rdma";
inline constexpr const char* kHpccModel = "hpcc";

/// These two are called once the user's values are in.
void ApplyRdmaPresets(Settings& settings);
/// Without a conf of the HPCC simulator, that includes what its experiments set for the chosen
/// congestion control.
void ApplyHpccPresets(Settings& settings, bool hasPeersConf);
/// Whether those experiments have the congestion control of this name.
bool HasHpccPresets(std::string_view scheme);

}  // namespace railyard
