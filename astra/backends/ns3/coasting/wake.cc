#include "astra/backends/ns3/coasting/wake.h"

#include <algorithm>
#include <utility>

#include "ns3-module/api/fast-forward.h"

namespace railyard::coasting {
namespace {

std::uint32_t CountDistinct(const std::vector<ns3::FabricQueuedFlow>& flows,
                            std::uint32_t ns3::FabricQueuedFlow::*end) {
  std::vector<std::uint32_t> nodes(flows.size());
  std::ranges::transform(flows, nodes.begin(), end);
  std::ranges::sort(nodes);
  return static_cast<std::uint32_t>(std::unique(nodes.begin(), nodes.end()) - nodes.begin());
}

}  // namespace

Wake::Wake(ns3::fabric::Network& live) : m_live(live), m_ports(GraphOf(live).PortCount()) {}

void Wake::LogSolo(const Coast& coast) {
  LogCongestion(m_live, coast.instance.placed->GetTraffic(), coast.ports, coast.solo->effects,
                std::max(coast.instance.Start(), coast.start - coast.solo->lastEntry));
}

void Wake::AddSolo(const Coast& coast) {
  const ns3::fabric::Effects& effects = coast.solo->effects;
  for (std::size_t i = 0; i < coast.ports.size(); ++i)
    m_ports[coast.ports[i]].sentBytes += effects.snapshot.ports[i].sentBytes;
  m_counters.hops += effects.counters.hops;
  m_counters.bytesSent += effects.counters.bytesSent;
  m_counters.bytesDelivered += effects.counters.bytesDelivered;
  AddIncidents(coast.ports, effects);
}

void Wake::AddIncidents(std::span<const ns3::fabric::PortId> ports,
                        const ns3::fabric::Effects& effects) {
  for (std::size_t i = 0; i < ports.size(); ++i) {
    PortTotals& totals = m_ports[ports[i]];
    totals.maxQueueBytes = std::max(totals.maxQueueBytes, effects.snapshot.ports[i].maxQueueBytes);
    totals.pausedTime += effects.snapshot.ports[i].pausedTime;
  }
  for (const auto [index, ecnMarks, drops] : effects.incidents) {
    m_ports[ports[index]].ecnMarks += ecnMarks;
    m_ports[ports[index]].drops += drops;
  }
  ns3::FabricCounters incidents = effects.counters;
  incidents.hops = incidents.bytesSent = incidents.bytesDelivered = 0;
  m_counters += incidents;
}

void Wake::LogContention(std::uint32_t port, std::span<const LinkShares::Seat> seats,
                         Picoseconds since) {
  const ns3::fabric::PortFacts live = FactsOf(m_live, port);
  // A NIC holds its senders back, and builds no queue.
  if (!live.isOnEthernetSwitch) return;
  since = std::max(since, CongestedUntil(m_live, port));
  if (since >= TimeOf(m_live)) return;
  ns3::FabricCongestionSpan span{.beginPs = since,
                                 .endPs = TimeOf(m_live),
                                 .congestedPs = TimeOf(m_live) - since,
                                 .rateBps = live.rateBps,
                                 .peakQueueBytes = m_ports[port].maxQueueBytes};
  for (const auto [sharer, demand] : seats) {
    if (demand->lanes.empty()) continue;
    const ns3::fabric::Traffic traffic = static_cast<Coast*>(sharer)->instance.placed->GetTraffic();
    const ns3::FabricFlow flow = traffic.FlowOf(traffic.lanes[demand->lanes.front()]);
    span.sample.push_back({flow.source, flow.destination});
    span.flows += static_cast<std::uint32_t>(demand->lanes.size());
  }
  span.countedAtBytes = span.flows * std::uint64_t{FactsOf(m_live).fullFrameBytes};
  span.sources = CountDistinct(span.sample, &ns3::FabricQueuedFlow::source);
  span.destinations = CountDistinct(span.sample, &ns3::FabricQueuedFlow::destination);
  LogCongestion(m_live, port, std::move(span));
}

void Wake::AddTo(NetworkRecord& record) const {
  record.bytesSent += m_counters.bytesSent;
  record.bytesDelivered += m_counters.bytesDelivered;
  record.bytesRetransmitted += m_counters.bytesRetransmitted;
  record.drops += m_counters.drops;
  record.ecnMarks += m_counters.ecnMarks;
  record.cnps += m_counters.cnps;
  record.pfcPauses += m_counters.pfcPauses;
  record.timeouts += m_counters.timeouts;
  record.trims += m_counters.trims;
  record.hopsRepresented += m_counters.hops;
  for (std::uint32_t index = 0; index < record.links.size(); ++index) {
    const ns3::fabric::PortId ofEndA = GraphOf(m_live).PortOfLink(index / 2);
    const PortTotals& totals = m_ports[index % 2 == 0 ? ofEndA : GraphOf(m_live).PeerOf(ofEndA)];
    LinkRecord& link = record.links[index];
    link.bytes += totals.sentBytes;
    link.maxQueueBytes = std::max(link.maxQueueBytes, totals.maxQueueBytes);
    link.ecnMarks += totals.ecnMarks;
    link.paused += totals.pausedTime;
    link.drops += totals.drops;
    record.maxQueueBytes = std::max(record.maxQueueBytes, totals.maxQueueBytes);
  }
}

}  // namespace railyard::coasting
