#pragma once

#include <algorithm>
#include <cmath>

#include "astra/collectives/nccl/hardware-profile.h"

// A fit scales a positive quantity for each constant of a profile.

namespace railyard {

/// NVLink's overhead may be 0, and acts in proportion to the packet that it is added to.
inline double FitOffsetOf(const HardwareConstant& constant) {
  constexpr double kNvlinkPacketBytes = 128;
  return constant.value == &HardwareProfile::nvlinkResponseBytes ? kNvlinkPacketBytes : 0;
}

inline double FittedValueOf(const HardwareConstant& constant, const HardwareProfile& profile) {
  return profile.*constant.value + FitOffsetOf(constant);
}

/// Rounds as the profile's file will.
inline void SetFittedValue(const HardwareConstant& constant, double value,
                           HardwareProfile& profile) {
  const double scale = constant.isWhole ? 1 : 100;
  profile.*constant.value = std::clamp(std::round((value - FitOffsetOf(constant)) * scale) / scale,
                                       constant.least, constant.most);
}

}  // namespace railyard
