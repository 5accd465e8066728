#include "astra/backends/analytical/server-hardware.h"

#include <vector>

#include <fmt/format.h>

namespace railyard {
namespace {

struct Part {
  std::string type;
  float gibPerSecond = 0;
};

// The payload rate of one NVLink, as in NCCL's topology tables.
constexpr float kAmpereNvlink = 20.0F;
constexpr float kHopperNvlink = 20.6F;

const Part& ReadPart(Fields& type, std::string_view what, const std::vector<Part>& parts) {
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const Part& part : parts) names.push_back(part.type);
  return parts[type.Choice(what, names)];
}

}  // namespace

ServerHardware DefaultServer() {
  ServerHardware server{.gpus = 8, .nics = 8};
  ReadGpuType(Fields::Of("H100", {}), server);
  ReadNicType(Fields::Of("cx7", {}), server);
  return server;
}

void ReadGpuType(Fields type, ServerHardware& server) {
  const std::vector<Part> gpus = {{"A100", 12 * kAmpereNvlink},
                                  {"A800", 8 * kAmpereNvlink},
                                  {"H100", 18 * kHopperNvlink},
                                  {"H800", 8 * kHopperNvlink},
                                  {"H20", 18 * kHopperNvlink}};
  const Part& gpu = ReadPart(type, "the GPU type", gpus);
  server.gpuType = gpu.type;
  server.nvlinkGibPerSecond = gpu.gibPerSecond;
}

void ReadNicType(Fields type, ServerHardware& server) {
  const std::vector<Part> nics = {{"cx6", 23.5F}, {"cx7", 48.5F}, {"bf3", 48.5F}};
  server.nicGibPerSecond = ReadPart(type, "the NIC type", nics).gibPerSecond;
}

float ReadGibPerSecond(Fields& fields, std::string_view what) {
  constexpr double kBpsOfGib = 8.0 * (1 << 30);
  constexpr std::uint64_t kSlowestBps = 10'000'000;
  const std::string text = fmt::format("{}", fmt::join(fields.Words(), ""));
  if (!ParseNumber(text) && ParseRateBps(text)) {
    return static_cast<float>(static_cast<double>(fields.RateBps(what, kSlowestBps)) / kBpsOfGib);
  }
  return static_cast<float>(fields.Number(std::string(what) + " in GiB/s", 0.001, 1e6));
}

}  // namespace railyard
