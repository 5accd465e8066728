#include "astra/backends/ns3/reuse/ledger.h"

#include <algorithm>
#include <utility>

namespace railyard::reuse {

Ledger::Ledger(ns3::fabric::Network& live, const Resources& resources)
    : m_live(live),
      m_resources(resources),
      m_claims(resources.Count()),
      m_loads(GraphOf(live).NodeCount()) {}

bool Ledger::Claim(Showing& showing, std::shared_ptr<const Course> course) {
  const Picoseconds now = TimeOf(m_live);
  const auto isInTheWay = [&](const auto& seat) {
    const Showing& other = seat.GetOwner();
    return !other.outcome || other.Origin() + other.outcome->lastNumbering >= now ||
           other.Origin() + other.outcome->effects.end >= now + showing.site->script->firstDelay;
  };
  for (const Resource resource : course->needs) {
    if (!m_resources.IsLink(resource)) break;
    if (std::any_of(m_claims.On(resource).begin(), m_claims.On(resource).end(), isInTheWay))
      return false;
  }
  showing.course = std::move(course);
  m_claims.Make(showing.claim, showing, showing.course->needs);
  for (const std::uint32_t node : showing.course->footprint.switches) ++m_loads[node].unknown;
  return true;
}

bool Ledger::Apply(Showing& showing, std::shared_ptr<const Outcome> outcome) {
  const ns3::fabric::Footprint& footprint = showing.course->footprint;
  const ns3::fabric::Effects& effects = outcome->effects;
  for (std::size_t i = 0; i < footprint.switches.size(); ++i) {
    const Load& load = m_loads[footprint.switches[i]];
    const std::int64_t peakBytes = effects.peakBytes[i];
    if (!StaysUntroubled(m_live, footprint.switches[i], load.totalBytes + peakBytes,
                         std::max(load.mostBytes, peakBytes)))
      return false;
  }
  for (std::size_t i = 0; i < footprint.switches.size(); ++i) {
    Load& load = m_loads[footprint.switches[i]];
    load = {load.totalBytes + effects.peakBytes[i], std::max(load.mostBytes, effects.peakBytes[i]),
            load.unknown - 1};
  }
  ApplyImprint(m_live, showing.site->GetTraffic(), footprint.ports, showing.before,
               effects.imprint);
  m_replayed.hops += effects.counters.hops;
  m_replayed.bytesSent += effects.counters.bytesSent;
  m_replayed.bytesDelivered += effects.counters.bytesDelivered;
  showing.outcome = std::move(outcome);
  showing.serial = ++m_applied;
  return true;
}

void Ledger::Retract(Showing& showing) {
  if (!showing.claim.IsMade()) return;
  if (showing.outcome) {
    RestoreImprint(m_live, showing.site->GetTraffic(), showing.course->footprint.ports,
                   showing.before);
    const ns3::FabricCounters& counters = showing.outcome->effects.counters;
    m_replayed.hops -= counters.hops;
    m_replayed.bytesSent -= counters.bytesSent;
    m_replayed.bytesDelivered -= counters.bytesDelivered;
  }
  Release(showing);
}

void Ledger::Close(Showing& showing, OrderedLog<FlowRecord>& log) {
  const ns3::fabric::Traffic traffic = showing.site->GetTraffic();
  LogCongestion(m_live, traffic, showing.course->footprint.ports, showing.outcome->effects,
                showing.Origin());
  for (const FlowTrace& trace : showing.outcome->flows) {
    if (!log.Wants(showing.Origin() + trace.end)) break;
    const ns3::FabricFlow flow = traffic.FlowOf(traffic.lanes[trace.lane]);
    const std::uint32_t earlierQueuePairs =
        flow.connection == 0 ? showing.before.lanes[trace.lane] : 0;
    log.Add({.source = flow.source,
             .destination = flow.destination,
             .sourcePort = ns3::fabric::SourcePortAt(flow, earlierQueuePairs + trace.portOffset),
             .destinationPort = flow.destinationPort,
             .bytes = trace.bytes,
             .start = showing.Origin() + trace.start,
             .duration = trace.end - trace.start,
             .standalone = trace.standalone});
  }
  Release(showing);
}

void Ledger::Release(Showing& showing) {
  const std::vector<std::uint32_t>& switches = showing.course->footprint.switches;
  for (std::size_t i = 0; i < switches.size(); ++i) {
    Load& load = m_loads[switches[i]];
    if (showing.outcome) {
      load.totalBytes -= showing.outcome->effects.peakBytes[i];
      load.mostBytes = std::min(load.mostBytes, load.totalBytes);
    } else {
      --load.unknown;
    }
  }
  m_claims.Drop(showing.claim);
  showing.outcome = nullptr;
  showing.course = nullptr;
}

void Ledger::AddClaimants(Resource resource, std::vector<Showing*>& claimants) const {
  for (const auto& seat : m_claims.On(resource)) claimants.push_back(&seat.GetOwner());
}

Showing* Ledger::FindUnknownNeighbour(const Showing& showing) const {
  for (const std::uint32_t node : showing.course->footprint.switches) {
    if (m_loads[node].unknown == 0) continue;
    for (const auto& seat : m_claims.On(m_resources.BufferOf(node))) {
      Showing& other = seat.GetOwner();
      if (!other.outcome && other.Start() + other.site->script->firstDelay <= TimeOf(m_live))
        return &other;
    }
  }
  return nullptr;
}

}  // namespace railyard::reuse
