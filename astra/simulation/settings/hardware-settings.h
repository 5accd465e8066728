#pragma once

#include <string_view>

#include "astra/collectives/nccl/hardware-profile.h"
#include "common/settings.h"

namespace railyard {

/// Names a stock profile or a file. Without it, the cluster's GPU type chooses.
inline constexpr const char* kHardwareKey = "HARDWARE";

/// Throws InputError unless the text gives every constant.
HardwareProfile ReadHardwareProfile(TextReader& reader, Log& log);

void DeclareHardwareKeys(Settings& settings);
/// The profile that the settings name, or else that of `gpuType`, with the constants that the
/// settings override.
HardwareProfile ChooseHardwareProfile(Settings& settings, std::string_view gpuType, Log& log);

}  // namespace railyard
