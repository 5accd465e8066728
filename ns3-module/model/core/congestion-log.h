#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ns3/fabric-records.h"

#include "frame.h"

namespace ns3::fabric {

struct Network;
struct Port;

/// A queue of more full frames than this counts as congestion. Two flows that merely cross queue
/// one or two.
inline constexpr std::uint64_t kCongestedFrames = 8;
inline constexpr std::size_t kMostSampledFlows = 16;

/// When a port was congested, paused or losing frames, and which flows were there. It is empty at a
/// port that never was, and it has no effect on the simulation.
///
/// It is a plain value, and its only instants are the `beginPs` and `endPs` of its spans. Traffic
/// that is moved in time is logged by Append, with those two shifted.
class CongestionLog {
 public:
  /// By their beginning.
  const std::vector<FabricCongestionSpan>& Spans() const { return m_spans; }
  FabricCongestionSpan& Latest() { return m_spans.back(); }

  /// Merges earlier spans with their neighbours, so that about `capacity` cover the whole run.
  void Append(FabricCongestionSpan span, std::size_t capacity);

 private:
  void MergeFrom(std::size_t first);

  std::vector<FabricCongestionSpan> m_spans;
  /// Spans that begin closer together than this are merged.
  Picoseconds m_resolution = 0;
};

namespace congestion {

/// Fewer in a larger fabric. An isolated network keeps all, so that they merge where they are
/// replayed.
std::size_t SpansOfAPort(const Network& net);

/// A frame has joined a queue that is over kCongestedFrames.
void NoteQueue(const Network& net, Port& port);
/// PFC or credits are about to change which classes are paused. NVLink's credits, which run out
/// whenever a link is busy, do not count.
void NotePause(const Network& net, Port& port);
/// The link has lost a frame on its way to `port`. The sender's port may be another thread's.
void NoteLoss(const Network& net, Port& port, const Frame& frame);

}  // namespace congestion
}  // namespace ns3::fabric
