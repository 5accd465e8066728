#include "astra/backends/ns3/coasting/trial.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ns3-module/api/network.h"
#include "ns3-module/api/reuse.h"

namespace railyard::coasting {

Trial::Trial(const Stage& stage, std::span<const Entrant> entrants) : m_source(stage.source) {
  std::vector<ns3::fabric::NodeId> nodes;
  for (const Entrant& entrant : entrants) {
    const Episode& episode = entrant.instance->episode;
    const reuse::PlacedPlan& placed = *entrant.instance->placed;
    const auto firstNode = static_cast<std::uint32_t>(nodes.size());
    const std::vector<std::uint64_t> none(placed.planTraffic->lanes.size());
    m_players.push_back({m_source.CopyOf(episode), *placed.planTraffic, firstNode,
                         std::vector<Picoseconds>(episode.ranks), none, none});
    nodes.insert(nodes.end(), placed.nodes.begin(), placed.nodes.end());
    for (ns3::fabric::Lane lane : placed.planTraffic->lanes) {
      lane.source += firstNode;
      lane.destination += firstNode;
      m_lanes.push_back(lane);
    }
  }
  const ns3::fabric::Traffic traffic{m_lanes, nodes};
  m_routeSet = stage.resolver.Resolve(traffic).value();
  ns3::fabric::Snapshot before;
  TakeSnapshot(stage.live, traffic, Ports(), before);
  m_isolated = ns3::fabric::IsolatedNetwork::Make(
      ns3::fabric::IsolatedNetwork::Source{stage.live, Ports(), m_routeSet.subTopology, m_lanes,
                                           before},
      static_cast<Observer&>(*this));
  m_net = &m_isolated->GetNetwork();
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    const auto [instance, start, isStaggered] = entrants[i];
    for (const reuse::Entry& entry : instance->entries) {
      const Picoseconds time = start + (isStaggered ? entry.time - instance->Start() : 0);
      ScheduleTimer(*m_net, time, {entry.place, i});
    }
  }
}

void Trial::RunUntil(Picoseconds time) {
  if (m_source.MayGoOn()) RunTo(*m_net, time, true);
}

void Trial::RunUntilOver(std::span<const std::size_t> entrants) {
  for (const std::size_t entrant : entrants) {
    if (!IsOver(entrant) && !std::exchange(m_players[entrant].isAwaited, true)) ++m_awaited;
  }
  if (m_awaited == 0 || !m_source.MayGoOn()) return;
  RunToEnd(*m_net);
}

Picoseconds Trial::RunUntilSteady(Picoseconds least) {
  constexpr double kMostDrift = 0.03;
  RunUntil(least / 4);
  double before = MeasureUntil(least / 2);
  for (Picoseconds until = least;; until *= 2) {
    const double rate = MeasureUntil(until);
    if (std::abs(rate - std::exchange(before, rate)) <= kMostDrift * rate || rate == 0 ||
        until >= 8 * least)
      return until / 2;
  }
}

double Trial::MeasureUntil(Picoseconds time) {
  for (Player& player : m_players) player.bytesBeforeMeasuring = player.deliveredBytes;
  const auto span = static_cast<double>(time - Now());
  const std::uint64_t before = CountersOf(*m_net).bytesDelivered;
  RunUntil(time);
  return static_cast<double>(CountersOf(*m_net).bytesDelivered - before) / span;
}

bool Trial::IsStuck() const {
  return m_hasFailedFlow ||
         (IsIdle(*m_net) && std::ranges::any_of(m_players, [](const Player& player) {
            return !player.collective.run.IsOver();
          }));
}

double Trial::ProgressOf(std::size_t entrant, std::span<const std::uint32_t> lanes,
                         bool sinceStart) const {
  const Player& player = m_players[entrant];
  std::uint64_t delivered = 0;
  std::uint64_t all = 0;
  for (const std::uint32_t lane : lanes) {
    delivered += player.deliveredBytes[lane] - (sinceStart ? 0 : player.bytesBeforeMeasuring[lane]);
    all += player.planTraffic.lanes[lane].bytes;
  }
  return static_cast<double>(delivered) / static_cast<double>(all);
}

void Trial::OnTimer(std::uint32_t place, std::uint64_t entrant) {
  m_players[entrant].collective.run.Enter(place, m_pending);
  Act(static_cast<std::uint32_t>(entrant));
}

void Trial::Act(std::uint32_t entrant) {
  Player& player = m_players[entrant];
  for (const Chunk& chunk : m_pending.toSend) {
    Transfer transfer = player.collective.Address(chunk);
    transfer.operation = entrant;
    Send(transfer, player.collective.DelayOf(chunk));
  }
  for (const std::uint32_t place : m_pending.finished) {
    if (place < player.exits.size()) player.exits[place] = Now();
  }
  m_pending.toSend.clear();
  m_pending.finished.clear();
  if (IsOver(entrant) && std::exchange(player.isAwaited, false) && --m_awaited == 0)
    StopRun(*m_net);
}

void Trial::Post(const Transfer& transfer, std::uint64_t tag, Picoseconds delay) {
  const auto nodes =
      m_isolated->GetTraffic().nodes.subspan(m_players[transfer.operation].firstNode);
  const Chunk& chunk = transfer.chunk;
  PostFlow(*m_net, FlowOf(chunk, nodes[chunk.sender], nodes[chunk.receiver], tag), Now() + delay);
}

void Trial::TellSent(const Transfer& transfer) {
  m_players[transfer.operation].collective.run.OnSent(transfer.chunk, m_pending);
  Act(transfer.operation);
}

void Trial::TellDelivered(const Transfer& transfer) {
  Player& player = m_players[transfer.operation];
  player.deliveredBytes[player.planTraffic.LaneOf(transfer.chunk)] += transfer.chunk.bytes;
  player.collective.run.OnDelivered(transfer.chunk, m_pending);
  Act(transfer.operation);
}

void Trial::OnFlowSent(const ns3::FabricFlowRecord& record) {
  ReportSent(record.flow.tag);
}

void Trial::OnFlowEnded(const ns3::FabricFlowRecord& record) {
  if (record.failure == ns3::FabricFailure::None) {
    ReportCompleted(record.flow.tag);
  } else {
    m_hasFailedFlow = true;
  }
}

void Trial::OnHeartbeat() {
  if (!m_source.MayGoOn()) StopRun(*m_net);
}

}  // namespace railyard::coasting
