#include "astra/backends/analytical/server-wiring.h"

namespace railyard {
namespace {

// The defaults of SimAI's topology generator.
constexpr Picoseconds kNvlinkDelay = 25 * kNanosecond;
constexpr Picoseconds kNicLinkDelay = 500 * kNanosecond;

std::uint64_t ToBps(double gibPerSecond) {
  return static_cast<std::uint64_t>(gibPerSecond * kBytesPerGib * 8);
}

}  // namespace

Wiring WireServers(std::uint32_t ranks, const ServerHardware& server) {
  const std::uint32_t endpoints = ranks + (ranks + server.gpus - 1) / server.gpus;
  Wiring wiring{
      .cluster = {.ranks = ranks, .gpusPerServer = server.gpus, .gpuType = server.gpuType},
      .endpoints = endpoints,
      .nodes = endpoints + 1};
  const double nicShare = static_cast<double>(server.nics) / server.gpus;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    const std::uint32_t nvSwitch = ranks + rank / server.gpus;
    wiring.links.push_back({rank, nvSwitch, ToBps(server.nvlinkGibPerSecond), kNvlinkDelay});
    wiring.links.push_back(
        {rank, endpoints, ToBps(server.nicGibPerSecond * nicShare), kNicLinkDelay});
  }
  wiring.DescribeRanks();
  return wiring;
}

}  // namespace railyard
