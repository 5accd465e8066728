#pragma once

#include <cstdint>

#include "astra/collectives/chunk.h"
#include "astra/collectives/nccl/communicator.h"

namespace railyard {

/// No chunk of the NCCL model has a shorter preparation, whatever the profile says.
inline constexpr Picoseconds kLeastStepLatency = 300 * kNanosecond;

Picoseconds FromMicroseconds(double us);
Picoseconds TimeToCopy(std::uint64_t bytes, double gbs);
/// In bit/s, and never 0 for any bytes.
std::uint64_t RateOf(std::uint64_t bytes, Picoseconds time);

/// What it takes to move a slice from one place to the next.
struct Hop {
  Picoseconds preparation = kLeastStepLatency;
  /// 0 for none.
  std::uint64_t rateLimitBps = 0;
  /// The GPU's own threads move the data, and so begin a slice only when the last has left. A NIC
  /// is handed every slice that has a slot.
  bool isSerial = false;
};

/// Turns a profile's constants into the hops of one protocol.
class Pacing {
 public:
  Pacing(const NcclCommunicator& comm, Protocol protocol);

  /// LL and LL128 pass data on line by line, where Simple waits for a whole slice.
  bool Streams() const { return m_protocol != Protocol::Simple; }
  double ChannelGbs() const { return m_channelGbs; }

  /// Threads that copy at `gbs` write a slice of `bytes` into a neighbour's buffer.
  Hop OverNvlink(std::uint64_t bytes, double gbs) const;
  /// They pass on lines as those arrive, so an earlier hop has set the pace.
  Hop Forwarded() const;
  /// They write it into their own buffer, from which the NIC sends it.
  Hop OverNetwork(std::uint64_t bytes, double gbs) const;
  /// The NIC sends what others have written.
  Hop FromBuffer() const;

  /// `chunk` with the costs of `hop` and the protocol's flags.
  Chunk Apply(const Hop& hop, Chunk chunk) const;

 private:
  Protocol m_protocol;
  double m_channelGbs;
  double m_nicGbs;
  Picoseconds m_step;
  Picoseconds m_network;
};

}  // namespace railyard
