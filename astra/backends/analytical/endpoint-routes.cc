#include "astra/backends/analytical/endpoint-routes.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>
#include <utility>

namespace railyard {
namespace {

constexpr std::uint32_t kPortGroupsOfAnEndpoint = 4;

}  // namespace

EndpointRoutes::EndpointRoutes(Wiring wiring)
    : m_wiring(std::move(wiring)), m_ports(m_wiring.nodes) {
  for (const ns3::FabricLink& link : m_wiring.links) {
    const bool isNvlink = m_wiring.IsNvSwitch(link.a) || m_wiring.IsNvSwitch(link.b);
    const Plane plane = isNvlink ? Plane::Nvlink : Plane::Nic;
    m_ports[link.a].push_back({link.b, plane, link.rateBps, link.delayPs});
    m_ports[link.b].push_back({link.a, plane, link.rateBps, link.delayPs});
  }
}

std::vector<std::uint64_t> EndpointRoutes::PortGroupRatesBps() const {
  std::vector<std::uint64_t> rates(std::size_t{m_wiring.nodes} * kPortGroupsOfAnEndpoint);
  for (std::uint32_t endpoint = 0; endpoint < m_wiring.nodes; ++endpoint) {
    for (const Port& port : m_ports[endpoint]) {
      const bool isFromNvSwitch = m_wiring.IsNvSwitch(endpoint) && m_wiring.IsRank(port.peer);
      const std::uint64_t bps =
          isFromNvSwitch ? StripedBps(port.plane, endpoint, port.peer) : port.rateBps;
      rates[EgressOf(endpoint, port.plane)] += bps;
      rates[EgressOf(endpoint, port.plane) + 1] += bps;
    }
  }
  return rates;
}

std::optional<EndpointRoutes::Route> EndpointRoutes::Find(std::uint32_t from, std::uint32_t to) {
  const std::optional<Route> byNvlink = FindOn(Plane::Nvlink, from, to);
  return byNvlink ? byNvlink : FindOn(Plane::Nic, from, to);
}

/// Its ingress is the next port group.
std::uint32_t EndpointRoutes::EgressOf(std::uint32_t endpoint, Plane plane) {
  return endpoint * kPortGroupsOfAnEndpoint + (plane == Plane::Nic ? 2 : 0);
}

std::optional<EndpointRoutes::Route> EndpointRoutes::FindOn(Plane plane, std::uint32_t from,
                                                            std::uint32_t to) {
  std::optional<Route> best;
  const auto offer = [&](const Port& out, const Port& in, Picoseconds delay) {
    if (best && best->delay <= delay) return;
    best = Route{
        .egress = EgressOf(from, plane),
        .ingress = EgressOf(to, plane) + 1,
        .fastestBps = std::min(out.rateBps, in.rateBps),
        .stripedBps = std::min(StripedBps(plane, from, out.peer), StripedBps(plane, to, in.peer)),
        .delay = delay};
  };
  for (const Port& out : m_ports[from]) {
    if (out.plane != plane) continue;
    if (out.peer == to) offer(out, {from, plane, out.rateBps}, out.delay);
    for (const Port& in : m_ports[to]) {
      if (in.plane != plane) continue;
      if (const auto between = DelayBetween(plane, out.peer, in.peer)) {
        offer(out, in, out.delay + *between + in.delay);
      }
    }
  }
  return best;
}

std::uint64_t EndpointRoutes::StripedBps(Plane plane, std::uint32_t node,
                                         std::uint32_t peer) const {
  if (m_wiring.IsNvSwitch(node) && m_wiring.IsRank(peer)) std::swap(node, peer);
  std::uint64_t bps = 0;
  for (const Port& port : m_ports[node]) {
    const bool bothAreSwitches = !m_wiring.IsRank(peer) && !m_wiring.IsRank(port.peer);
    if (port.plane == plane && (port.peer == peer || bothAreSwitches)) bps += port.rateBps;
  }
  return bps;
}

std::optional<Picoseconds> EndpointRoutes::DelayBetween(Plane plane, std::uint32_t from,
                                                        std::uint32_t to) {
  if (from == to) return 0;
  if (plane == Plane::Nvlink) return std::nullopt;
  const auto [delays, isNew] = m_delaysFrom.try_emplace(from);
  if (isNew) delays->second = DelaysFrom(from);
  const Picoseconds delay = delays->second[to];
  return delay < kClockRange ? std::optional(delay) : std::nullopt;
}

/// Dijkstra's algorithm. As at packet level, a path goes through GPUs only where it must.
std::vector<Picoseconds> EndpointRoutes::DelaysFrom(std::uint32_t source) const {
  // The GPUs passed, the delay and the node.
  using Reach = std::tuple<std::uint32_t, Picoseconds, std::uint32_t>;
  std::priority_queue<Reach, std::vector<Reach>, std::greater<>> frontier;
  std::vector<Picoseconds> delays(m_wiring.nodes, kClockRange);
  frontier.emplace(0, 0, source);
  while (!frontier.empty()) {
    const auto [relays, delay, node] = frontier.top();
    frontier.pop();
    if (delays[node] < kClockRange || delay >= kClockRange) continue;
    delays[node] = delay;
    for (const Port& port : m_ports[node]) {
      if (delays[port.peer] < kClockRange) continue;
      frontier.emplace(relays + (m_wiring.IsRank(node) ? 1 : 0), delay + port.delay, port.peer);
    }
  }
  return delays;
}

}  // namespace railyard
