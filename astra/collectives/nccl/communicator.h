#pragma once

#include <cstdint>

#include "astra/collectives/group-layout.h"
#include "astra/collectives/nccl/hardware-profile.h"
#include "astra/collectives/nccl/nccl-options.h"

namespace railyard {

/// The slots of a connection's buffer.
inline constexpr std::uint32_t kSlots = 8;

/// All that NCCL's behaviour depends on, other than the group and the collective.
struct NcclSetup {
  HardwareProfile hardware;
  NcclOptions options;
  /// Each rank is a process that sees only its own events, so no plan may wait for another's.
  bool ranksAreProcesses = false;
};

/// What NCCL settles when it sets up a group: the paths that its search of the topology would
/// find, and the channels that it lays on them. Rates are in GB/s.
struct NcclCommunicator {
  /// Both must outlive the communicator, and every plan that is made from it.
  NcclCommunicator(const NcclSetup& ncclSetup, const GroupLayout& groupLayout);

  bool SpansServers() const { return layout.Servers() > 1; }
  bool Is(GpuGeneration generation) const { return setup.hardware.generation == generation; }
  /// The payload that fits one slot.
  std::uint64_t SlotBytes(Protocol protocol) const;
  /// The channels that a ring or tree keeps, when each should get at least `leastBytes`.
  std::uint32_t ChannelsFor(std::uint64_t bytes, std::uint64_t leastBytes) const;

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
  /// For sends and receives: in all, and the most that one peer gets.
  std::uint32_t sendChannels = 0;
  std::uint32_t channelsPerPeer = 0;
};

}  // namespace railyard
