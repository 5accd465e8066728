#pragma once

#include <cstdint>
#include <vector>

#include "network.h"

namespace ns3::fabric {

/// How a flow is spread over the ports of its GPU: NVLink interleaves its links, and NCCL posts a
/// part of every message on each port of a NIC. Stripe s has the queue pairs from number
/// s * QueuePairsOfAStripe() on.
class Striping {
 public:
  Striping(Network& net, const FabricFlow& flow);

  std::uint32_t Stripes() const {
    return std::max(1U, static_cast<std::uint32_t>(m_stripes.size()));
  }
  /// QPS_PER_CONNECTION, except over native NVLink.
  std::uint32_t QueuePairsOfAStripe() const { return m_queuePairsOfAStripe; }
  std::uint32_t QueuePairs() const { return Stripes() * m_queuePairsOfAStripe; }
  /// The flow ends at an NVSwitch, and each stripe at its own.
  bool SpansNvSwitches() const { return m_spansNvSwitches; }

  /// Makes `qp`, which has the flow, its queue pair number `part`.
  void Assign(QueuePair& qp, std::uint32_t part) const;
  /// A stripe's part of `bytes`, if the first `used` share them in proportion to their rates.
  std::uint64_t ShareOf(std::uint64_t bytes, std::uint32_t stripe, std::uint32_t used) const;

 private:
  struct Stripe {
    NodeId source = 0;
    NodeId destination = 0;
    /// Of this stripe and those before it.
    std::uint64_t summedRateBps = 0;
  };

  void Add(NodeId source, NodeId destination, std::uint64_t rateBps);
  void SpanNvSwitches(const Network& net, const FabricFlow& flow, NodeId gpu);

  /// Empty for a flow that is not striped.
  std::vector<Stripe> m_stripes;
  std::uint32_t m_queuePairsOfAStripe;
  /// Where the flow starts among the ports, so that small flows do not all take the first.
  std::uint64_t m_rotation = 0;
  bool m_spansNvSwitches = false;
};

/// Whether a flow that may leave by `port` is striped over it and its like.
inline bool IsStriped(const Network& net, const FabricFlow& flow, PortId port) {
  return net.parameters.mergePorts || (net.ports[port].isNativeNvlink && flow.connection != 0);
}

/// The port of `host` that a stripe uses, among those that are up and lead to a node of `kind`;
/// kNoPort if it has none.
PortId PortOfStripe(const Graph& graph, NodeId host, FabricNodeKind kind, std::uint64_t stripe);

}  // namespace ns3::fabric
