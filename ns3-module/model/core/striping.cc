#include "striping.h"

#include <algorithm>

#include "flows.h"

namespace ns3::fabric {
namespace {

/// A link that is down leads back to its own node.
bool LeadsTo(const Graph& graph, PortId port, FabricNodeKind kind) {
  const NodeId next = graph.NeighbourOf(port);
  return next != graph.NodeOf(port) && graph.KindOf(next) == kind;
}

std::uint32_t CountPortsTo(const Graph& graph, NodeId host, FabricNodeKind kind) {
  std::uint32_t count = 0;
  for (PortId port = graph.FirstPort(host); port < graph.EndPort(host); ++port) {
    if (LeadsTo(graph, port, kind)) ++count;
  }
  return count;
}

/// The GPU at one end of a flow that has an NVSwitch at the other, or kNoNode.
NodeId GpuFacingNvSwitch(const Graph& graph, const FabricFlow& flow) {
  const auto faces = [&](NodeId gpu, NodeId other) {
    return graph.IsHost(gpu) && graph.KindOf(other) == FabricNodeKind::NvSwitch;
  };
  if (faces(flow.source, flow.destination)) return flow.source;
  return faces(flow.destination, flow.source) ? flow.destination : kNoNode;
}

/// The port's healthy rate, or the destination's to the same switch if that is less. Neither NCCL
/// nor NVLink adapts to a link that slows down later.
std::uint64_t StripeRateBps(const Network& net, PortId port, NodeId destination) {
  const Graph& graph = net.graph;
  const std::uint64_t ownBps = net.ports[port].fullRateBps;
  if (!graph.IsHost(destination)) return ownBps;
  std::uint64_t farBps = 0;
  for (PortId far = graph.FirstPort(destination); far < graph.EndPort(destination); ++far) {
    if (graph.NeighbourOf(far) == graph.NeighbourOf(port))
      farBps = std::max(farBps, net.ports[far].fullRateBps);
  }
  return farBps == 0 ? ownBps : std::min(ownBps, farBps);
}

}  // namespace

Striping::Striping(Network& net, const FabricFlow& flow)
    : m_queuePairsOfAStripe(net.parameters.qpsPerConnection), m_rotation(flow.connection) {
  const bool mayStripe =
      net.hasParallelPorts && (net.parameters.mergePorts || flow.connection != 0);
  if (!mayStripe && m_queuePairsOfAStripe == 1) return;
  if (flow.connection == 0) {
    m_rotation = Combine(std::uint64_t{flow.source} << 32U | flow.destination,
                         flows::CountBetween(net, flow)) >>
                 32U;
  }
  const NodeId gpu = GpuFacingNvSwitch(net.graph, flow);
  if (gpu != kNoNode && net.parameters.nvlinkNative && flow.connection != 0) {
    SpanNvSwitches(net, flow, gpu);
    return;
  }
  const auto ports = net.routing.NextPorts(flow.source, flow.destination);
  if (ports.empty()) {
    for (std::uint32_t i = 0; i < net.relayedStripes; ++i) Add(flow.source, flow.destination, 1);
    return;
  }
  if (net.ports[ports.front()].isNativeNvlink) m_queuePairsOfAStripe = 1;
  if (ports.size() == 1 || !net.graph.IsHost(flow.source) || !IsStriped(net, flow, ports.front()))
    return;
  m_stripes.reserve(ports.size());
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const PortId port = ports[(m_rotation + i) % ports.size()];
    Add(flow.source, flow.destination, StripeRateBps(net, port, flow.destination));
  }
}

/// The addresses that NVSwitches reduce and multicast are interleaved over all of them, like any.
void Striping::SpanNvSwitches(const Network& net, const FabricFlow& flow, NodeId gpu) {
  m_queuePairsOfAStripe = 1;
  const std::uint32_t links = CountPortsTo(net.graph, gpu, FabricNodeKind::NvSwitch);
  m_spansNvSwitches = links > 1;
  for (std::uint32_t i = 0; m_spansNvSwitches && i < links; ++i) {
    const PortId port = PortOfStripe(net.graph, gpu, FabricNodeKind::NvSwitch, m_rotation + i);
    const NodeId nvSwitch = net.graph.NeighbourOf(port);
    Add(gpu == flow.source ? gpu : nvSwitch, gpu == flow.source ? nvSwitch : gpu,
        net.ports[port].fullRateBps);
  }
}

void Striping::Add(NodeId source, NodeId destination, std::uint64_t rateBps) {
  const std::uint64_t beforeBps = m_stripes.empty() ? 0 : m_stripes.back().summedRateBps;
  m_stripes.push_back({source, destination, beforeBps + rateBps});
}

void Striping::Assign(QueuePair& qp, std::uint32_t part) const {
  const std::uint32_t stripe = part / m_queuePairsOfAStripe;
  qp.part = part;
  qp.stripe = m_rotation + stripe;
  if (m_stripes.empty()) return;
  qp.flow.source = m_stripes[stripe].source;
  qp.flow.destination = m_stripes[stripe].destination;
}

std::uint64_t Striping::ShareOf(std::uint64_t bytes, std::uint32_t stripe,
                                std::uint32_t used) const {
  if (used == 1) return bytes;
  const auto bytesBefore = [&](std::uint32_t end) -> std::uint64_t {
    if (end == 0) return 0;
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(bytes) *
                                      m_stripes[end - 1].summedRateBps /
                                      m_stripes[used - 1].summedRateBps);
  };
  return bytesBefore(stripe + 1) - bytesBefore(stripe);
}

PortId PortOfStripe(const Graph& graph, NodeId host, FabricNodeKind kind, std::uint64_t stripe) {
  const std::uint32_t count = CountPortsTo(graph, host, kind);
  if (count == 0) return kNoPort;
  std::uint64_t toPass = stripe % count;
  for (PortId port = graph.FirstPort(host);; ++port) {
    if (LeadsTo(graph, port, kind) && toPass-- == 0) return port;
  }
}

}  // namespace ns3::fabric
