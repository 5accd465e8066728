#include "astra/collectives/nccl/communicator.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/arithmetic.h"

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
  // The search tries no faster path than this, and lays several on a faster NIC.
  if (const double fastestGbs = comm.Is(GpuGeneration::Blackwell) ? 96 : 48;
      comm.pathGbs > fastestGbs) {
    const double fitting = std::floor(comm.paths * comm.pathGbs / fastestGbs + 1e-6);
    comm.paths = static_cast<std::uint32_t>(std::min(fitting, kMostChannels / 4.0));
    comm.pathGbs = fastestGbs;
  }
  if (!SplitsPaths(comm)) return;
  comm.paths *= 2;
  comm.pathGbs /= 2;
}

/// The upper limit comes first, and a lower one above it wins.
std::uint32_t Limited(std::uint32_t count, std::uint32_t least, std::uint32_t most) {
  return std::max(std::min(count, most), least);
}

std::uint32_t LimitedChannels(const NcclCommunicator& comm, std::uint32_t channels) {
  // From Hopper on, a few fast paths between servers get four channels each.
  if (comm.SpansServers() && !comm.Is(GpuGeneration::Ampere) && comm.pathGbs > 45 &&
      channels < 16) {
    channels *= 2;
  }
  return Limited(channels, comm.setup.options.leastChannels, comm.setup.options.mostChannels);
}

struct NvlsTuning {
  std::uint32_t channels = 0;
  std::uint64_t chunkKib = 128;
  /// 0 for the usual rule.
  std::uint64_t treeChunkKib = 0;
};

NvlsTuning TuneNvls(const NcclCommunicator& comm) {
  if (!comm.Is(GpuGeneration::Blackwell)) return {16};
  if (!comm.SpansServers()) return {24};
  // The thresholds are NICs of 400 and 800 Gbit/s, with room for rounding.
  if (comm.nicGbs < 47) return {32};
  const bool has800G = comm.nicGbs > 95;
  const std::uint32_t gpus = comm.layout.FewestOnAServer();
  // A GB200 reaches its NIC through the CPU, and the others through a PCIe switch.
  const bool isNicOnPcie = !comm.IsGraceBlackwell();
  if (comm.layout.Servers() == 2) {
    if (gpus <= 4) return {32, 256, 256};
    return {32, 128, gpus >= 16 || (gpus <= 8 && isNicOnPcie && !has800G) ? 64U : 128U};
  }
  if (!has800G) return {24, 128, isNicOnPcie ? 64U : 128U};
  if (gpus <= 8) return {24, 256, 256};
  return {32, 128, gpus < 32 ? 128U : 64U};
}

void SetUpNvls(NcclCommunicator& comm) {
  const NcclOptions& options = comm.setup.options;
  if (!options.nvls || comm.Is(GpuGeneration::Ampere) || comm.layout.NvSwitches() == 0 ||
      comm.layout.FewestOnAServer() < 2 || comm.heads < 2) {
    return;
  }
  const NvlsTuning tuning = TuneNvls(comm);
  comm.nvlsChannels =
      Limited(options.nvlsChannels.value_or(tuning.channels), options.leastCtas, options.mostCtas);
  comm.nvlsChunkBytes = options.nvlsChunkBytes.value_or(tuning.chunkKib << 10U);
  const std::uint64_t usualBytes = comm.layout.Servers() >= 4 ? 64U << 10U : comm.nvlsChunkBytes;
  const std::uint64_t tunedBytes =
      tuning.treeChunkKib > 0 ? tuning.treeChunkKib << 10U : usualBytes;
  comm.nvlsTreeChunkBytes =
      std::min(comm.nvlsChunkBytes, options.nvlsTreeChunkBytes.value_or(tunedBytes));
}

std::uint32_t CountChannelsPerPeer(const NcclCommunicator& comm, std::uint32_t sendChannels) {
  const auto powerOfTwoFor = [](double channels) {
    return std::bit_ceil(
        static_cast<std::uint32_t>(std::clamp<double>(std::ceil(channels), 1, kMostChannels)));
  };
  std::uint32_t channels = sendChannels;
  if (comm.layout.Size() > comm.layout.Servers()) {
    const double linkGbs = comm.Is(GpuGeneration::Blackwell) ? 40 : 20;
    channels = std::min(channels, powerOfTwoFor(2 * std::round(comm.nvlinkGbs / linkGbs)));
  }
  if (!comm.SpansServers()) return channels;
  if (const auto given = comm.setup.options.channelsPerNetworkPeer) {
    return std::min(channels, std::bit_ceil(*given));
  }
  channels = std::min(channels, powerOfTwoFor(std::floor(comm.nicGbs) / kNetworkGbsOfASendChannel));
  // All the peers should fit the channels at once.
  while (channels > 1 && channels * DivideUp(comm.layout.Size(), kSendsOnAChannel) > sendChannels) {
    channels /= 2;
  }
  return channels;
}

SendLimits LimitSends(const NcclCommunicator& comm) {
  if (const GroupLayout* whole = comm.layout.GetLinks().communicator) {
    return NcclCommunicator(comm.setup, *whole).sends;
  }
  const NcclOptions& options = comm.setup.options;
  const std::uint32_t channels =
      std::bit_ceil(Limited(comm.collNetChannels > 0 ? comm.collNetChannels : comm.channels,
                            options.leastSendChannels, options.mostSendChannels));
  // A tray has half as many sends to gather into one message as a server of eight.
  const std::uint64_t networkBytes =
      options.networkSendChunkBytes * (comm.IsGraceBlackwell() ? 2 : 1);
  return {.ranks = comm.layout.Size(),
          .spansServers = comm.SpansServers(),
          .channels = channels,
          .channelsPerPeer = CountChannelsPerPeer(comm, channels),
          .chunkBytes = std::min(comm.SpansServers() ? networkBytes : options.nvlinkSendChunkBytes,
                                 comm.SlotBytes(Protocol::Simple))};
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
  channels = LimitedChannels(*this, 2 * paths);
  SetUpNvls(*this);
  if (options.collNet && SpansServers() && layout.Leaves() > 0) {
    collNetChannels = LimitedChannels(*this, (layout.Size() > layout.Servers() ? 3 : 2) * paths);
  }
  sends = LimitSends(*this);
}

std::uint64_t NcclCommunicator::SlotBytes(Protocol protocol) const {
  const std::uint64_t slot =
      setup.options.bufferBytes.at(static_cast<std::size_t>(protocol)) / kSlots;
  if (protocol == Protocol::Ll) return slot / 2;
  return protocol == Protocol::Ll128 ? slot / 128 * 120 : slot;
}

std::uint32_t NcclCommunicator::ChannelsFor(const CollectiveRequest& request,
                                            NcclAlgorithm algorithm, Protocol protocol) const {
  // Each of a channel's threads should have work.
  constexpr std::array<std::uint64_t, kProtocols> kLeastBytes = {4 << 10, 5 << 10, 32 << 10};
  const bool isLl = protocol == Protocol::Ll;
  const std::uint64_t leastBytes = kLeastBytes.at(static_cast<std::size_t>(protocol)) *
                                   (isLl && algorithm == NcclAlgorithm::Ring ? layout.Size() : 1);
  const std::uint64_t most = std::clamp<std::uint64_t>(request.bytes / leastBytes, 1, channels);
  // The buffer is then dealt out in cells of 32 KiB of traffic, which can leave channels idle.
  const std::uint64_t trafficOfAByte =
      std::uint64_t{request.kind == CollectiveKind::AllReduce ? 2U : 1U} * (isLl ? 4U : 1U);
  const std::uint64_t cells =
      DivideUp(std::max<std::uint64_t>(request.bytes, 1), (32U << 10U) / trafficOfAByte);
  return static_cast<std::uint32_t>(DivideUp(cells, DivideUp(cells, most)));
}

}  // namespace railyard
