#pragma once

#include <cstdint>

#include "astra/collectives/collective-plan.h"
#include "astra/collectives/nccl/hardware-profile.h"
#include "astra/collectives/nccl/nccl-options.h"

namespace railyard {

/// The slots of a connection's buffer.
inline constexpr std::uint32_t kSlots = 8;
/// The sends that one channel works on at a time, each with its share of the threads.
inline constexpr std::uint32_t kSendsOnAChannel = 8;
/// What NCCL expects one channel of a send to carry between servers, in GB/s.
inline constexpr double kNetworkGbsOfASendChannel = 14;

/// All that NCCL's behaviour depends on, other than the group and the collective.
struct NcclSetup {
  HardwareProfile hardware;
  NcclOptions options;
  /// Each rank is a process that sees only its own events, so no plan may wait for another's.
  bool ranksAreProcesses = false;
};

/// What sizes a send. It comes from the whole communicator, even if only two of its ranks take
/// part.
struct SendLimits {
  std::uint32_t ranks = 0;
  bool spansServers = false;
  /// In all, and the most that one peer gets. Both are powers of two.
  std::uint32_t channels = 0;
  std::uint32_t channelsPerPeer = 0;
  std::uint64_t chunkBytes = 0;
};

/// What NCCL settles when it sets up a group: the paths that its search of the topology would
/// find, and the channels that it lays on them. Rates are in GB/s.
struct NcclCommunicator {
  /// Both must outlive the communicator, and every plan that is made from it.
  NcclCommunicator(const NcclSetup& ncclSetup, const GroupLayout& groupLayout);

  bool SpansServers() const { return layout.Servers() > 1; }
  bool Is(GpuGeneration generation) const { return setup.hardware.generation == generation; }
  bool IsGraceBlackwell() const {
    return Is(GpuGeneration::Blackwell) && layout.GetLinks().hasTrays;
  }
  /// Whether two GPUs of a server, and not one, serve its children in a tree. That takes two GPUs
  /// as near to a NIC as each other, which A100s and GB200s are.
  bool HasBalancedTrees() const {
    return layout.FewestOnAServer() > 1 && (Is(GpuGeneration::Ampere) || IsGraceBlackwell());
  }
  /// The payload that fits one slot.
  std::uint64_t SlotBytes(Protocol protocol) const;
  /// The channels that a ring, a tree or PAT keeps for a collective of this size.
  std::uint32_t ChannelsFor(const CollectiveRequest& request, NcclAlgorithm algorithm,
                            Protocol protocol) const;

  const NcclSetup& setup;
  const GroupLayout& layout;
  /// What NCCL expects of a GPU's NVLinks and of its NIC.
  double nvlinkGbs = 0;
  double nicGbs = 0;
  /// The GPUs of a server at which rings and trees enter it.
  std::uint32_t entrances = 1;
  std::uint32_t paths = 0;
  double pathGbs = 0;
  std::uint32_t channels = 0;
  /// The GPUs of a server that each reduce a share of the buffer under NVLS and CollNet.
  std::uint32_t heads = 0;
  /// 0 where the algorithm cannot run.
  std::uint32_t nvlsChannels = 0;
  std::uint32_t collNetChannels = 0;
  /// The largest chunks of NVLS and of the NVLS tree.
  std::uint64_t nvlsChunkBytes = 0;
  std::uint64_t nvlsTreeChunkBytes = 0;
  SendLimits sends;
};

}  // namespace railyard
