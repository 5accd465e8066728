#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/fields.h"

namespace railyard {

/// SimAI writes GB for this.
inline constexpr double kBytesPerGib = 1 << 30;

/// A server as SimAI's bandwidth flags describe it. Bandwidths are in GiB/s, in each direction.
struct ServerHardware {
  std::uint32_t gpus = 0;
  std::uint32_t nics = 0;
  std::string gpuType;
  float nvlinkGibPerSecond = 0;
  float nicGibPerSecond = 0;
};

/// Eight H100s, each with a ConnectX-7.
ServerHardware DefaultServer();

// Each of these takes the next word, and sets the type and the bandwidth that SimAI gives it.
void ReadGpuType(Fields type, ServerHardware& server);
void ReadNicType(Fields type, ServerHardware& server);

float ReadGibPerSecond(Fields& fields, std::string_view what);

}  // namespace railyard
