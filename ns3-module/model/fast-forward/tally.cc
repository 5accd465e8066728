#include <algorithm>
#include <array>
#include <cmath>

#include "../../api/fast-forward.h"
#include "../core/network.h"

namespace ns3::fabric {
namespace {

/// Marks and drops are summed from the ports.
constexpr std::array kExtendedCounters = {
    &FabricCounters::hops,      &FabricCounters::bytesRetransmitted, &FabricCounters::cnps,
    &FabricCounters::pfcPauses, &FabricCounters::timeouts,           &FabricCounters::trims};

}  // namespace

Tally::Tally(const Network& net) : m_time(net.Now()), m_counters(net.counters) {
  net.state.replayedBytes.resize(net.ports.size());
  m_ports.reserve(net.ports.size());
  for (const Port& port : net.ports) {
    const Picoseconds presentPause = port.paused == 0 ? 0 : net.Now() - port.pausedSince;
    Picoseconds congested = 0;
    for (const FabricCongestionSpan& span : port.congestion.Spans()) congested += span.congestedPs;
    m_ports.push_back({port.id, port.sentBytes - net.state.replayedBytes[port.id], port.ecnMarks,
                       port.drops, port.pausedTime + presentPause, congested});
  }
}

Tally Tally::GrowthUntilNow(const Network& net) const {
  Tally growth(net);
  growth.m_time -= m_time;
  for (const auto counter : kExtendedCounters) growth.m_counters.*counter -= m_counters.*counter;
  std::erase_if(growth.m_ports, [&](const PortCounts& now) {
    return net.ports[now.id].freeAt < m_time && net.ports[now.id].paused == 0;
  });
  for (PortCounts& port : growth.m_ports) {
    if (net.ports[port.id].lossProbability > 0) growth.m_usedLossyLinks = true;
    const PortCounts& before = m_ports[port.id];
    port = {port.id,
            port.sentBytes - before.sentBytes,
            port.ecnMarks - before.ecnMarks,
            port.drops - before.drops,
            port.pausedTime - before.pausedTime,
            port.congestedTime - before.congestedTime};
    if (port.congestedTime > 0)
      growth.m_congestion.emplace_back(&port - growth.m_ports.data(),
                                       net.ports[port.id].congestion.Spans().back());
  }
  return growth;
}

bool Tally::HasMarksOrLosses() const {
  return std::any_of(m_ports.begin(), m_ports.end(),
                     [](const PortCounts& port) { return port.ecnMarks + port.drops > 0; });
}

bool Tally::UnderstatesLoss() const {
  constexpr std::uint64_t kLossesToTell = 32;
  std::uint64_t drops = 0;
  for (const PortCounts& port : m_ports) drops += port.drops;
  return m_usedLossyLinks && drops < kLossesToTell;
}

bool Tally::TookSameRoutes(const Tally& other) const {
  // The last ACKs of a period may fall on either side of its end.
  return std::ranges::equal(m_ports, other.m_ports, [](const PortCounts& a, const PortCounts& b) {
    const auto [less, more] = std::minmax(a.sentBytes, b.sentBytes);
    return a.id == b.id && more - less <= more / 100 + 4096;
  });
}

void Tally::ForgetIncidents() {
  m_counters = {.hops = m_counters.hops};
  for (PortCounts& port : m_ports) {
    port.ecnMarks = port.drops = 0;
    port.pausedTime = 0;
  }
}

std::uint64_t Tally::Extend(Network& net, Picoseconds time) const {
  const double factor = static_cast<double>(time) / static_cast<double>(m_time);
  const auto scaled = [&]<typename Count>(Count count) {
    return static_cast<Count>(std::llround(static_cast<double>(count) * factor));
  };
  for (const auto counter : kExtendedCounters) net.counters.*counter += scaled(m_counters.*counter);
  net.state.skippedBytes.resize(net.ports.size());
  for (const PortCounts& counts : m_ports) {
    Port& port = net.ports[counts.id];
    port.sentBytes += scaled(counts.sentBytes);
    net.state.skippedBytes[counts.id] += scaled(counts.sentBytes);
    port.pausedTime += scaled(counts.pausedTime);
    port.ecnMarks += scaled(counts.ecnMarks);
    net.counters.ecnMarks += scaled(counts.ecnMarks);
    port.drops += scaled(counts.drops);
    net.counters.drops += scaled(counts.drops);
  }
  for (auto [index, span] : m_congestion) {
    const PortCounts& counts = m_ports[index];
    span.beginPs = net.Now() - time;
    span.endPs = net.Now();
    span.congestedPs = std::min(time, scaled(counts.congestedTime));
    span.pausedPs = span.pausedPs == 0 ? 0 : std::min(span.congestedPs, scaled(counts.pausedTime));
    span.lostFrames = span.lostFrames == 0 ? 0 : scaled(counts.drops);
    net.ports[counts.id].congestion.Append(std::move(span), congestion::SpansOfAPort(net));
  }
  return scaled(m_counters.hops);
}

}  // namespace ns3::fabric
