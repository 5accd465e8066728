#pragma once

#include <algorithm>
#include <cstdint>

#include "network.h"

/// Links under NVLINK_NATIVE. A frame of a flow that stays on them stands for a burst of packets.
namespace ns3::fabric::nvlink {

inline std::uint32_t WireBytes(const FabricParameters& parameters, std::uint32_t payloadBytes) {
  const std::uint32_t packets = (payloadBytes - 1) / parameters.nvlinkPayloadSize + 1;
  return payloadBytes + packets * parameters.nvlinkHeaderBytes;
}

inline std::uint32_t PacketsIn(const FabricParameters& parameters, const Frame& burst) {
  return (burst.wireBytes - 1) / (parameters.nvlinkPayloadSize + parameters.nvlinkHeaderBytes) + 1;
}

/// Whether all links of a path, which ends with kNoPort, are native.
bool Carries(const Network& net, const PortId* path);

/// When a frame that a free port takes now gets onto the wire.
inline Picoseconds NextStart(const Network& net, const Port& port) {
  return std::max(net.Now(), net.state.nvlinkBusyUntil[port.id]);
}

/// GPU_COPY_RATE: keeps the packet that a port is about to take from ending before its GPU has
/// copied it. The GPU serves its ports in the order in which they ask.
void AwaitCopy(Network& net, const Port& port, const PacketShape& packet);
/// Sets when a frame that starts now leaves the port free and reaches the far end, and charges its
/// responses to the opposite direction.
void Occupy(Network& net, Port& port, Frame& frame);

}  // namespace ns3::fabric::nvlink
