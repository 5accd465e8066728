#include "steering.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <stdexcept>
#include <utility>

#include "relays.h"
#include "striping.h"

namespace ns3::fabric::steering {
namespace {

/// With a seed of 1, the hash is the peers': a switch seeds it with its id.
std::uint32_t HashAt(const Network& net, NodeId node, const FlowTuple& tuple) {
  constexpr std::uint32_t kHostSeed = 0x8badf00d;  // the seed of ns-3's Hash32
  const std::uint64_t seed =
      net.parameters.ecmpSeed != 0 ? net.parameters.ecmpSeed : net.parameters.seed;
  const auto salt = static_cast<std::uint32_t>(Mix(seed - 1));
  return tuple.Hash((net.graph.IsHost(node) && node == tuple.source ? kHostSeed : node) ^ salt);
}

class Junction final : public FabricJunction {
 public:
  Junction(const Network& net, std::span<const PortId> ports, std::uint8_t priority)
      : m_net(net), m_ports(ports), m_priority(priority) {
    candidates = ports.size();
    nowPs = net.Now();
    node = net.graph.NodeOf(ports.front());
  }

  FabricCandidate Candidate(std::size_t index) const override {
    const Port& port = m_net.ports[m_ports[index]];
    return {.queueBytes = port.queueBytes,
            .rateBps = port.rateBps,
            .busyPs = std::max<Picoseconds>(0, port.freeAt - nowPs),
            .isPaused = (port.paused & MaskOf(m_priority)) != 0};
  }

 private:
  const Network& m_net;
  std::span<const PortId> m_ports;
  std::uint8_t m_priority;
};

/// Who is looking for a way, and whether the load balancer or plain ECMP decides.
struct RouteQuery {
  const QueuePair& qp;
  FlowTuple tuple;
  bool asksBalancer = false;
  std::uint32_t serial = 0;
  /// A route that is fixed for a stripe also keeps to that stripe's port at the far end.
  bool keepsToStripe = true;
};

/// Those of a switch's `ports` that lead to the port of `host` which a stripe uses, or to that
/// port's switch. Each port of a NIC has an address of its own.
std::vector<PortId> PortsOfStripe(const Network& net, std::span<const PortId> ports, NodeId host,
                                  std::uint64_t stripe) {
  const Graph& graph = net.graph;
  const PortId far = PortOfStripe(graph, host, graph.KindOf(graph.NodeOf(ports.front())), stripe);
  std::vector<PortId> leading;
  if (far == kNoPort) return leading;
  std::ranges::copy_if(ports, std::back_inserter(leading), [&](PortId port) {
    return port == graph.PeerOf(far) || graph.NeighbourOf(port) == graph.NeighbourOf(far);
  });
  return leading;
}

PortId PortOfStripeAtHost(const Network& net, std::span<const PortId> ports, NodeId end,
                          std::uint64_t stripe) {
  if (net.graph.KindOf(end) == FabricNodeKind::NvSwitch) {
    const PortId port =
        PortOfStripe(net.graph, net.graph.NodeOf(ports.front()), FabricNodeKind::NvSwitch, stripe);
    if (std::ranges::binary_search(ports, port)) return port;
  }
  return ports[stripe % ports.size()];
}

/// kNoPort if no switched path leads from `at` to `end`.
PortId PortTowards(Network& net, NodeId at, NodeId end, const RouteQuery& query) {
  std::span<const PortId> ports = net.routing.NextPorts(at, end);
  if (ports.size() <= 1) return ports.empty() ? kNoPort : ports.front();
  std::vector<PortId> ofStripe;
  if (IsStriped(net, query.qp.flow, ports.front())) {
    const std::uint64_t stripe = query.qp.stripe;
    if (net.graph.IsHost(at)) return PortOfStripeAtHost(net, ports, end, stripe);
    if (net.hasParallelPorts && query.keepsToStripe && net.graph.IsHost(end))
      ofStripe = PortsOfStripe(net, ports, end, stripe);
    if (!ofStripe.empty()) ports = ofStripe;
    if (ports.size() == 1 || net.ports[ports.front()].isNativeNvlink)
      return ports[stripe % ports.size()];
  }
  const std::uint32_t hash = HashAt(net, at, query.tuple);
  if (!query.asksBalancer) return ports[hash % ports.size()];

  Junction junction(net, ports, query.qp.flow.priority);
  junction.flowHash = hash;
  junction.random = DrawKey(Draw::Balancing, query.qp, query.serial, at);
  const std::size_t choice = net.loadBalancer->Choose(junction);
  if (choice >= ports.size())
    throw std::out_of_range("the load balancer chose a port that was not offered");
  return ports[choice];
}

bool AppendLeg(Network& net, NodeId at, NodeId end, const RouteQuery& query,
               std::vector<PortId>& route) {
  while (at != end) {
    const PortId port = PortTowards(net, at, end, query);
    if (port == kNoPort) return false;
    route.push_back(port);
    at = net.graph.NeighbourOf(port);
  }
  return true;
}

bool AppendPath(Network& net, RouteQuery query, std::vector<PortId>& route) {
  const NodeId source = query.tuple.source;
  const NodeId destination = query.tuple.destination;
  if (!AppendLeg(net, source, destination, query, route)) {
    if (!net.graph.IsHost(source) || !net.graph.IsHost(destination)) return false;
    std::vector<NodeId> stops =
        net.relays.Find(net.routing, source, destination, HashAt(net, source, query.tuple));
    if (stops.empty()) return false;
    stops.push_back(destination);
    query.asksBalancer = false;
    NodeId at = source;
    for (const NodeId stop : stops) AppendLeg(net, std::exchange(at, stop), stop, query, route);
  }
  route.push_back(kNoPort);
  return true;
}

}  // namespace

bool FindRoute(Network& net, const QueuePair& qp, std::vector<PortId>& route) {
  if (net.fixedRoutes != nullptr) {
    net.fixedRoutes->Find(qp, route);
    return true;
  }
  route.clear();
  return AppendPath(net, {qp, qp.Tuple(), !net.choosesPerPacket}, route) &&
         AppendPath(net, {qp, qp.Tuple().Reversed()}, route);
}

[[gnu::noinline]] PortId ChoosePort(Network& net, const Port& ingress, const Frame& frame) {
  const QueuePair& qp = *frame.flow;
  const bool isOutbound = frame.IsOutbound();
  const FlowTuple tuple = isOutbound ? qp.Tuple() : qp.Tuple().Reversed();
  const NodeId at = net.graph.NodeOf(ingress.id);
  if (at == tuple.destination) return kNoPort;
  const PortId port =
      PortTowards(net, at, tuple.destination,
                  {qp, tuple, isOutbound && net.choosesPerPacket, frame.serial, false});
  return port == kNoPort ? kChooseAtEachNode : port;
}

}  // namespace ns3::fabric::steering
