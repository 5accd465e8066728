#include "astra/collectives/nccl/communicator.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace railyard {
namespace {

// NCCL counts 20 GB/s for an NVLink of 25, and 48 GB/s for a NIC of 400 Gbit/s.
constexpr double kUsableNvlinkShare = 0.8;
constexpr double kUsableNicShare = 0.96;
/// Where the links are unknown, as among real processes.
constexpr std::uint64_t kUsualNicBps = 400'000'000'000;
constexpr std::uint32_t kMostHeads = 32;

/// The search splits fast paths in two, so that more thread blocks work on them.
bool SplitsPaths(const NcclCommunicator& comm) {
  return comm.pathGbs >= 25 &&
         (comm.paths <= 4 || comm.pathGbs >= 50 || comm.Is(GpuGeneration::Ampere));
}

void FindPaths(NcclCommunicator& comm) {
  const GroupLayout& layout = comm.layout;
  comm.paths = static_cast<std::uint32_t>(comm.setup.hardware.channels) / 2;
  comm.pathGbs = comm.nvlinkGbs / comm.paths;
  if (!comm.SpansServers()) return;
  comm.entrances = comm.paths = std::min(comm.paths, comm.heads);
  comm.pathGbs = comm.nicGbs;
  if (const double gpus = static_cast<double>(layout.Size()) / layout.Servers(); gpus > 1) {
    // Of a ring's hops on a server, all but one are on NVLink.
    comm.pathGbs = std::min(comm.pathGbs, comm.nvlinkGbs * gpus / (gpus - 1) / comm.paths);
  }
  if (!SplitsPaths(comm)) return;
  comm.paths *= 2;
  comm.pathGbs /= 2;
}

std::uint32_t CountNvlsChannels(const NcclCommunicator& comm) {
  const NcclOptions& options = comm.setup.options;
  if (!options.nvls || comm.Is(GpuGeneration::Ampere) || comm.layout.NvSwitches() == 0 ||
      comm.layout.FewestOnAServer() <= 2 || comm.heads < 2) {
    return 0;
  }
  if (options.nvlsChannels) return *options.nvlsChannels;
  if (comm.Is(GpuGeneration::Hopper)) return 16;
  return comm.layout.Servers() == 2 || (comm.SpansServers() && comm.heads > 8) ? 32 : 24;
}

/// As in NCCL 2.28, whose sends the published measurements show.
std::uint32_t CountChannelsPerPeer(const NcclCommunicator& comm) {
  if (!comm.SpansServers()) return comm.sendChannels;
  if (const auto given = comm.setup.options.channelsPerNetworkPeer) {
    return std::min(std::bit_ceil(*given), comm.sendChannels);
  }
  constexpr double kNicGbsForAChannel = 25;
  std::uint64_t channels = std::bit_ceil(
      static_cast<std::uint32_t>(std::max(2.0, std::ceil(comm.nicGbs / kNicGbsForAChannel))));
  while (channels > 1 && channels * comm.layout.Size() > 4ULL * comm.sendChannels) channels /= 2;
  return std::min(static_cast<std::uint32_t>(channels), comm.sendChannels);
}

}  // namespace

NcclCommunicator::NcclCommunicator(const NcclSetup& ncclSetup, const GroupLayout& groupLayout)
    : setup(ncclSetup), layout(groupLayout) {
  const NcclOptions& options = setup.options;
  const GroupLayout::Links& links = layout.GetLinks();
  nvlinkGbs = kUsableNvlinkShare / 8 *
              (links.nvLinkBps > 0 ? static_cast<double>(links.nvLinkBps) / 1e9
                                   : setup.hardware.nvlinkGbps);
  nicGbs =
      kUsableNicShare / 8e9 * static_cast<double>(links.nicBps > 0 ? links.nicBps : kUsualNicBps);
  heads = std::clamp(SpansServers() ? layout.FewestNicsOnAServer() : layout.Size(), 1U, kMostHeads);
  FindPaths(*this);
  // The upper limit comes first, and a lower one above it wins.
  const auto limited = [](std::uint32_t count, std::uint32_t least, std::uint32_t most) {
    return std::max(std::min(count, most), least);
  };
  channels = limited(2 * paths, options.leastChannels, options.mostChannels);
  nvlsChannels = CountNvlsChannels(*this);
  if (options.collNet && SpansServers() && layout.Leaves() > 0) {
    collNetChannels = limited(3 * paths, options.leastChannels, options.mostChannels);
  }
  sendChannels =
      std::bit_ceil(limited(channels, options.leastSendChannels, options.mostSendChannels));
  channelsPerPeer = CountChannelsPerPeer(*this);
}

std::uint64_t NcclCommunicator::SlotBytes(Protocol protocol) const {
  const std::uint64_t slot =
      setup.options.bufferBytes.at(static_cast<std::size_t>(protocol)) / kSlots;
  if (protocol == Protocol::Ll) return slot / 2;
  return protocol == Protocol::Ll128 ? slot / 128 * 120 : slot;
}

std::uint32_t NcclCommunicator::ChannelsFor(std::uint64_t bytes, std::uint64_t leastBytes) const {
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(bytes / leastBytes, 1, channels));
}

}  // namespace railyard
