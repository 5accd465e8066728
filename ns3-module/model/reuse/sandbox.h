#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "imprint.h"

namespace ns3::fabric {

/// What traffic did in a sandbox.
struct Effects {
  struct Incidents {
    std::uint32_t port = 0;
    std::uint64_t ecnMarks = 0;
    std::uint64_t drops = 0;
  };

  Imprint imprint;
  FabricCounters counters;
  /// For each switch of the footprint: no less than the most that its buffer held.
  std::vector<std::int64_t> peakBytes;
  /// From when every port is at rest.
  Picoseconds end = 0;
  /// By the index of a port. The ends of the sampled flows are indices into the traffic's nodes.
  std::vector<std::pair<std::uint32_t, FabricCongestionSpan>> congestion;
  /// Of the ports that had any. Calm traffic has none.
  std::vector<Incidents> incidents;
};

/// Logs the congestion of traffic that began at `start` and is over, as its packets would have.
void LogCongestion(Network& net, const Traffic& traffic, std::span<const PortId> ports,
                   const Effects& effects, Picoseconds start);

/// A miniature with its ports as they are in a live network, and a clock that starts at 0. Once
/// built it shares nothing with that network, so it may run on another thread.
class Sandbox final : private RouteBook {
 public:
  /// The miniature and the lanes must outlive the sandbox.
  struct Model {
    const Network& live;
    /// Those of the live network that the miniature's stand for.
    std::span<const PortId> ports;
    const Miniature& miniature;
    std::span<const Lane> lanes;
    const Imprint& entry;
  };

  Sandbox(const Model& model, Observer& observer);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  Network& GetNetwork() { return m_net; }
  const Traffic& GetTraffic() const { return m_traffic; }
  /// The index of a flow's lane.
  std::uint32_t LaneOf(const FabricFlow& flow) const;

  /// Whether nothing so far has depended on chance, or on how full a buffer is.
  bool IsCalm() const;
  /// Its `end` holds only once no event is left.
  Effects Conclude();

 private:
  void Find(const QueuePair& qp, std::vector<PortId>& route) const override;
  std::uint32_t IndexOfNode(NodeId node) const;
  void CopyPort(const Network& live, const Port& original, PortId id);

  const Miniature& m_miniature;
  Traffic m_traffic;
  Plant m_plant;
  Network m_net;
  std::vector<PortId> m_ports;
  /// By source, and then by destination and connection.
  std::vector<std::unordered_map<std::uint64_t, std::uint32_t>> m_lanes;
};

/// How far a flow's source port is from the first of its lane, and the port that is so far.
std::uint16_t SourcePortOffset(const FabricFlowRecord& record);
std::uint16_t SourcePortAt(const FabricFlow& flow, std::uint32_t offset);

/// Whether a switch treats every frame as an empty one would, while it holds at most `totalBytes`,
/// of which at most `mostBytes` came in by one port. It must be empty now.
bool StaysUntroubled(const Network& net, NodeId node, std::int64_t totalBytes,
                     std::int64_t mostBytes);

}  // namespace ns3::fabric
