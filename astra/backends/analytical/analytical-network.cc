#include "astra/backends/analytical/analytical-network.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace railyard {
namespace {

constexpr std::uint64_t kEventsPerHeartbeat = 1 << 14;

/// The chunk's rate limit, with its flags.
double FastestOnWireBps(const Chunk& chunk) {
  if (chunk.rateLimitBps == 0 || chunk.bytes == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(chunk.rateLimitBps) *
         static_cast<double>(chunk.bytes + chunk.flagBytes) / static_cast<double>(chunk.bytes);
}

}  // namespace

AnalyticalNetwork::AnalyticalNetwork(Wiring wiring) : m_routes(std::move(wiring)) {
  for (const std::uint64_t rateBps : m_routes.PortGroupRatesBps())
    m_portGroups.push_back({rateBps});
}

void AnalyticalNetwork::Send(const Transfer& transfer, Picoseconds delay) {
  if (m_freeSlots.empty()) {
    m_freeSlots.push_back(static_cast<std::uint32_t>(m_flows.size()));
    m_flows.emplace_back();
  }
  const std::uint32_t slot = m_freeSlots.back();
  m_freeSlots.pop_back();
  Flow& flow = m_flows[slot] = {.transfer = transfer};
  if (const auto route = m_routes.Find(transfer.from, transfer.to)) {
    flow.route = *route;
    const std::uint64_t order = transfer.chunk.connection == 0 ? 0 : ++m_postedOnConnections;
    m_events.push({m_now + delay, EventKind::Start, slot, order});
  } else {
    flow.state = FlowState::NoPath;
  }
}

void AnalyticalNetwork::SetTimer(std::uint32_t rank, Picoseconds delay, std::uint64_t token) {
  m_events.push({m_now + delay, EventKind::Timer, rank, token});
}

RunEnd AnalyticalNetwork::Run(NetworkListener& listener) {
  for (std::uint64_t count = 1;; ++count) {
    // Shares are worked out once an instant, however many flows start or end in it.
    if (m_events.empty() || m_events.top().time > m_now) ShareChangedPortGroups();
    if (m_events.empty()) return RunEnd::Drained;
    const Event event = m_events.top();
    m_events.pop();
    const bool beats = count % kEventsPerHeartbeat == 0 && m_observers.heartbeat;
    if (beats && !m_observers.heartbeat(m_record.bytesDelivered)) return RunEnd::Interrupted;
    if (event.kind == EventKind::Sent && event.detail != m_flows[event.subject].forecast) continue;
    if (event.time >= kClockRange) return RunEnd::StopTime;
    m_now = event.time;
    Handle(event, listener);
  }
}

std::vector<StuckTransfer> AnalyticalNetwork::Undelivered() const {
  std::vector<StuckTransfer> stuck;
  for (const Flow& flow : m_flows) {
    if (flow.state == FlowState::Delivered) continue;
    stuck.push_back({flow.transfer, flow.state == FlowState::NoPath ? "no path leads there" : ""});
  }
  return stuck;
}

// The listener gets copies, since it may send, which moves the flows.
void AnalyticalNetwork::Handle(const Event& event, NetworkListener& listener) {
  if (event.kind == EventKind::Timer) {
    listener.OnTimer(event.subject, event.detail);
    return;
  }
  Flow& flow = m_flows[event.subject];
  if (event.kind == EventKind::Start) {
    if (JoinConnection(event.subject)) Start(event.subject);
  } else if (event.kind == EventKind::Sent) {
    flow.state = FlowState::Waiting;
    NoteChange(flow.route);
    const Picoseconds ways = flow.transfer.chunk.connection == 0 ? 2 : 1;
    m_events.push({m_now + ways * flow.route.delay, EventKind::Delivered, event.subject});
    LeaveConnection(flow.transfer);
    listener.OnSent(Transfer(flow.transfer));
  } else {
    flow.state = FlowState::Delivered;
    m_endedSlots.push_back(event.subject);
    m_record.bytesDelivered += flow.transfer.chunk.bytes;
    listener.OnDelivered(Transfer(flow.transfer));
  }
}

void AnalyticalNetwork::Start(std::uint32_t slot) {
  Flow& flow = m_flows[slot];
  flow.state = FlowState::Flowing;
  flow.bytesLeft = static_cast<double>(flow.transfer.chunk.bytes + flow.transfer.chunk.flagBytes);
  m_record.bytesSent += flow.transfer.chunk.bytes;
  m_portGroups[flow.route.egress].flows.push_back(slot);
  m_portGroups[flow.route.ingress].flows.push_back(slot);
  NoteChange(flow.route);
}

bool AnalyticalNetwork::JoinConnection(std::uint32_t slot) {
  const Transfer& transfer = m_flows[slot].transfer;
  if (transfer.chunk.connection == 0) return true;
  auto& line = m_connections[{transfer.from, transfer.to, transfer.chunk.connection}];
  line.push_back(slot);
  return line.size() == 1;
}

void AnalyticalNetwork::LeaveConnection(const Transfer& transfer) {
  const auto line = m_connections.find({transfer.from, transfer.to, transfer.chunk.connection});
  if (line == m_connections.end()) return;
  line->second.pop_front();
  if (line->second.empty()) {
    m_connections.erase(line);
  } else {
    Start(line->second.front());
  }
}

void AnalyticalNetwork::NoteChange(const EndpointRoutes::Route& route) {
  for (const std::uint32_t ports : {route.egress, route.ingress}) {
    if (!std::exchange(m_portGroups[ports].hasChanged, true)) m_changedPortGroups.push_back(ports);
  }
}

void AnalyticalNetwork::ShareChangedPortGroups() {
  for (const std::uint32_t ports : m_changedPortGroups) {
    m_portGroups[ports].hasChanged = false;
    std::erase_if(m_portGroups[ports].flows,
                  [&](std::uint32_t slot) { return m_flows[slot].state != FlowState::Flowing; });
  }
  for (const std::uint32_t ports : m_changedPortGroups) {
    for (const std::uint32_t slot : m_portGroups[ports].flows) Forecast(slot);
  }
  m_changedPortGroups.clear();
  m_freeSlots.insert(m_freeSlots.end(), m_endedSlots.begin(), m_endedSlots.end());
  m_endedSlots.clear();
}

void AnalyticalNetwork::Forecast(std::uint32_t slot) {
  Flow& flow = m_flows[slot];
  const auto shareBps = [&](std::uint32_t ports) {
    return static_cast<double>(m_portGroups[ports].rateBps) /
           static_cast<double>(m_portGroups[ports].flows.size());
  };
  const std::uint64_t linksBps =
      flow.transfer.chunk.connection == 0 ? flow.route.fastestBps : flow.route.stripedBps;
  const double bytesPerPs =
      std::min({shareBps(flow.route.egress), shareBps(flow.route.ingress),
                static_cast<double>(linksBps), FastestOnWireBps(flow.transfer.chunk)}) /
      8 / kSecond;
  if (bytesPerPs == flow.bytesPerPs) return;
  flow.bytesLeft -= flow.bytesPerPs * static_cast<double>(m_now - flow.reckoned);
  flow.reckoned = m_now;
  flow.bytesPerPs = bytesPerPs;
  flow.forecast = ++m_forecasts;
  const double left = std::clamp(flow.bytesLeft / bytesPerPs, 0.0, double{kClockRange});
  m_events.push({m_now + std::llround(left), EventKind::Sent, slot, flow.forecast});
}

}  // namespace railyard
