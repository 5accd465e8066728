#include "astra/backends/ns3/fast-forward/strobe.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

namespace railyard::fast_forward {
namespace {

/// Under congestion a round trip takes several base RTTs. A glimpse must hold one for flows to end,
/// one for their successors to start, one for the controls to react, and then a measurement.
constexpr Picoseconds kRttsOfAGlimpse = 32;
constexpr Picoseconds kGlimpsesOfAPeriod = 6;
/// Flows whose rates deviate by less than this share meet the same fate, and will settle.
constexpr double kLeastSpreadOfRates = 0.2;
constexpr std::uint32_t kChurnToBegin = 4;
constexpr std::uint32_t kMostChurn = 8;

/// What the fastest NIC sends in `time`. With no NIC, no flow is that long.
double BytesAtFullSpeed(const ns3::fabric::Network& net, Picoseconds time) {
  std::uint64_t rateBps = 0;
  const ns3::fabric::Graph& graph = GraphOf(net);
  for (ns3::fabric::PortId id = 0; id < graph.PortCount(); ++id) {
    const ns3::fabric::PortFacts port = FactsOf(net, id);
    if (port.isOnEthernetSwitch && graph.IsHost(graph.NeighbourOf(id)))
      rateBps = std::max(rateBps, port.fullRateBps);
  }
  if (rateBps == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(rateBps) / 8 * static_cast<double>(time) / kSecond;
}

/// The standard deviation of the paces over their mean.
double SpreadOf(std::span<const Pace> paces) {
  double sum = 0;
  double squares = 0;
  for (const Pace& pace : paces) {
    sum += pace.overall;
    squares += pace.overall * pace.overall;
  }
  return sum == 0 ? 0
                  : std::sqrt(std::max(
                        0.0, squares * static_cast<double>(paces.size()) / (sum * sum) - 1));
}

}  // namespace

Strobe::Strobe(ns3::fabric::Network& net)
    : m_net(net),
      m_glimpse(kRttsOfAGlimpse * std::max(FactsOf(net).largest.rtt, 2 * kMicrosecond)),
      m_leastBytes(BytesAtFullSpeed(net, kGlimpsesOfAPeriod * m_glimpse)) {}

Picoseconds Strobe::TimeToMeasure() const {
  return m_glimpse / 3;
}

void Strobe::OnFlowPosted(std::uint64_t bytes, bool isOnConnection) {
  if (isOnConnection || static_cast<double>(bytes) < m_leastBytes) Reset();
}

void Strobe::Reset() {
  m_endedSinceGlimpse = 0;
  m_churn = 0;
}

void Strobe::BeginMeasuring() {
  m_measuredFrom = TimeOf(m_net);
  m_catchUps = CatchUpsOf(m_net);
  m_ackedBytes.clear();
  if (m_churn + 1 < kChurnToBegin) return;
  for (const ns3::fabric::QueuePair* qp : OpenQueuePairs(m_net))
    m_ackedBytes[qp] = StateOf(*qp).ackedBytes;
  m_tally = ns3::fabric::Tally(m_net);
}

std::optional<Strobe::Gap> Strobe::EndMeasuring() {
  if (std::exchange(m_endedSinceGlimpse, 0) > 0) {
    m_churn = std::min(m_churn + 1, kMostChurn);
  } else if (m_churn > 0) {
    --m_churn;
  }
  // Flows that have caught up meanwhile began in the past, and were not there to be read.
  if (m_catchUps != CatchUpsOf(m_net)) return std::nullopt;
  Gap gap;
  if (m_churn < kChurnToBegin || m_ackedBytes.empty() || !ReadPaces(gap) ||
      SpreadOf(gap.paces) < kLeastSpreadOfRates || !SetTimes(gap))
    return std::nullopt;
  gap.growth = m_tally.GrowthUntilNow(m_net);
  if (gap.growth.UnderstatesLoss()) return std::nullopt;
  // Starts and recoveries all fall in the glimpses, and so do the marks that they provoke.
  if (!gap.holdsControls) gap.growth.ForgetIncidents();
  return gap;
}

bool Strobe::ReadPaces(Gap& gap) const {
  for (ns3::fabric::QueuePair* qp : OpenQueuePairs(m_net)) {
    const ns3::fabric::SenderState sender = StateOf(*qp);
    if (!sender.hasPort) continue;
    if (sender.isStream) return false;
    const bool isNew = sender.startedAt >= m_measuredFrom;
    const Picoseconds from = isNew ? sender.startedAt + sender.baseRtt : m_measuredFrom;
    if (!sender.isSending || from >= TimeOf(m_net)) continue;
    const std::uint64_t before = isNew ? 0 : m_ackedBytes.at(qp);
    const double rate =
        static_cast<double>(sender.ackedBytes - std::min(before, sender.ackedBytes)) /
        static_cast<double>(TimeOf(m_net) - from);
    gap.flows.push_back({qp});
    gap.paces.push_back({.overall = rate, .unitsLeft = BytesToSkip(sender)});
  }
  return true;
}

bool Strobe::SetTimes(Gap& gap) {
  for (const auto& timer : PendingControlTimers(m_net, m_measuredFrom))
    m_longestWait = std::max(m_longestWait, timer.dueAt - TimeOf(m_net));
  Picoseconds period = kGlimpsesOfAPeriod * m_glimpse;
  gap.holdsControls = m_longestWait < m_glimpse;
  // A timer that is set in one glimpse must expire in another, or all would act late.
  if (!gap.holdsControls)
    period = m_longestWait / std::max<Picoseconds>(1, (m_longestWait + period / 2) / period);
  gap.length = period - m_glimpse;
  gap.lead = period / 2;
  return gap.length >= m_glimpse;
}

}  // namespace railyard::fast_forward
