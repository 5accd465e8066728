#include "astra/backends/ns3/reuse/isolated-run.h"

#include <utility>

#include "ns3-module/api/fast-forward.h"

namespace railyard::reuse {

IsolatedRun::IsolatedRun(GroupCollective collective,
                         const ns3::fabric::IsolatedNetwork::Source& original,
                         std::uint64_t flowsWanted, std::function<bool()> mayGoOn)
    : m_collective(std::move(collective)),
      m_isolated(ns3::fabric::IsolatedNetwork::Make(original, *this)),
      m_flowsWanted(flowsWanted),
      m_mayGoOn(std::move(mayGoOn)) {}

void IsolatedRun::FastForward(const fast_forward::Rhythm& rhythm, Picoseconds mostTime) {
  m_rhythm = &rhythm;
  m_mostTime = mostTime;
  ChunkFlowAdapter::FastForward(m_isolated->GetNetwork());
}

Outcome IsolatedRun::Run(std::span<const Entry> entries) {
  ns3::fabric::Network& net = m_isolated->GetNetwork();
  m_outcome.exits.resize(entries.size());
  bool isGoing = true;
  for (const Entry& entry : entries) {
    m_outcome.lastEntry = entry.time - entries.front().time;
    isGoing = ns3::fabric::RunTo(net, m_outcome.lastEntry, entry.isLate);
    if (!isGoing) break;
    if (m_rhythm != nullptr)
      GetSkipper()->OnEntered(CollectiveKey(m_collective.operation, m_collective.groupIndex),
                              *m_rhythm);
    m_collective.run.Enter(entry.place, m_pending);
    Act();
  }
  if (isGoing) RunToEnd(net);
  m_outcome.hopsSimulated =
      CountersOf(net).hops - (m_rhythm == nullptr ? 0 : GetSkipper()->HopsSkipped());
  if (!IsIdle(net) || !m_collective.run.IsOver() || !m_isolated->IsUncongested()) {
    return {.hopsSimulated = m_outcome.hopsSimulated};
  }
  m_outcome.isReusable = true;
  m_outcome.effects = m_isolated->Conclude();
  m_outcome.flows.shrink_to_fit();
  return std::move(m_outcome);
}

void IsolatedRun::Act() {
  for (const Chunk& chunk : m_pending.toSend)
    Send(m_collective.Address(chunk), m_collective.DelayOf(chunk));
  for (const std::uint32_t place : m_pending.finished)
    m_outcome.exits[place] = TimeOf(m_isolated->GetNetwork());
  m_pending.toSend.clear();
  m_pending.finished.clear();
}

void IsolatedRun::Post(const Transfer& transfer, std::uint64_t tag, Picoseconds delay) {
  ns3::fabric::Network& net = m_isolated->GetNetwork();
  const std::span<const std::uint32_t> nodes = m_isolated->GetTraffic().nodes;
  const Chunk& chunk = transfer.chunk;
  if (chunk.connection == 0) m_outcome.lastNumbering = TimeOf(net);
  PostFlow(net, FlowOf(chunk, nodes[chunk.sender], nodes[chunk.receiver], tag),
           TimeOf(net) + delay);
}

void IsolatedRun::TellSent(const Transfer& transfer) {
  m_collective.run.OnSent(transfer.chunk, m_pending);
  Act();
}

void IsolatedRun::TellDelivered(const Transfer& transfer) {
  m_collective.run.OnDelivered(transfer.chunk, m_pending);
  Act();
  // The skipper's timers would keep the clock running.
  if (m_rhythm != nullptr && m_collective.run.IsOver())
    CancelTimers(m_isolated->GetNetwork(), [](const auto&) { return true; });
}

void IsolatedRun::OnTimer(ns3::fabric::NodeId /*node*/, std::uint64_t tag) {
  GetSkipper()->OnTimer(tag);
}

void IsolatedRun::OnFlowSent(const ns3::FabricFlowRecord& record) {
  ReportSent(record.flow.tag);
}

void IsolatedRun::OnFlowEnded(const ns3::FabricFlowRecord& record) {
  if (record.failure != ns3::FabricFailure::None) return;
  const Picoseconds now = TimeOf(m_isolated->GetNetwork());
  m_outcome.lastCompletion = now;
  std::vector<FlowTrace>& flows = m_outcome.flows;
  // The log has its own order for flows that end together, so it needs all of those.
  if (flows.size() < m_flowsWanted || (!flows.empty() && flows.back().end == now)) {
    flows.push_back({m_isolated->LaneOf(record.flow), ns3::fabric::SourcePortOffset(record),
                     record.flow.bytes, record.startPs, now, record.standalonePs});
  }
  ReportCompleted(record.flow.tag);
}

void IsolatedRun::OnHeartbeat() {
  ns3::fabric::Network& net = m_isolated->GetNetwork();
  const Picoseconds simulated = TimeOf(net) - SkippedTimeOf(net) - m_outcome.lastEntry;
  if (!m_isolated->IsUncongested() || simulated > m_mostTime || !m_mayGoOn()) StopRun(net);
}

}  // namespace railyard::reuse
