#include "look-ahead.h"

#include <array>
#include <bit>

#include "link.h"
#include "prefetch.h"
#include "steering.h"

namespace ns3::fabric {
namespace {

/// About as many misses as a core can have under way.
constexpr std::size_t kBatch = 32;

void FetchHotPart(const Port& port) {
  FetchLines(&port, 3);
}

void FetchHotPart(const QueuePair* flow) {
  FetchLines(flow, 3);
}

/// A port whose event is coming, and what has been found of it so far.
struct Lead {
  const Port* port;
  const Frame* frame;
};

class Leads {
 public:
  void Add(const Port& port, const Frame* frame = nullptr) { m_leads[m_count++] = {&port, frame}; }
  std::span<Lead> All() { return {m_leads.data(), m_count}; }

 private:
  std::array<Lead, kBatch> m_leads;
  std::size_t m_count = 0;
};

const TrafficClass& WaitingClassOf(const Port& port) {
  return port.classes[static_cast<std::size_t>(std::countr_zero(port.waiting))];
}

}  // namespace

[[gnu::noinline]] void LookAhead(Network& net) {
  Leads arrivals;
  Leads wakes;
  net.calendar.Foresee(kBatch, [&](std::uint32_t place) {
    const Port& port = net.ports[place >> 1U];
    FetchHotPart(port);
    ((place & 1U) == link::Wake ? wakes : arrivals).Add(port);
  });

  // The frames that arrive, and where those that will leave are kept.
  for (Lead& lead : arrivals.All()) FetchLines(lead.frame = lead.port->inbound.Front());
  Leads forwarding;
  Leads sending;
  for (const Lead& lead : wakes.All()) {
    const Port& port = *lead.port;
    FetchLines(&port.peer->inbound);
    if (port.waiting != 0) {
      FetchLines(&WaitingClassOf(port));
      forwarding.Add(port);
    } else if (!port.senders.empty()) {
      FetchLines(port.senders.data());
      sending.Add(port);
    }
  }

  // The routes of the arrivals, and the frames and flows that will leave.
  Leads routed;
  for (const auto [port, frame] : arrivals.All()) {
    if (frame == nullptr || frame->IsPfc()) continue;
    FetchLines(frame->route);
    FetchLines(frame->next);
    routed.Add(*port, frame);
  }
  for (Lead& lead : forwarding.All())
    FetchLines(lead.frame = WaitingClassOf(*lead.port).queue.Front());
  for (const Lead& lead : sending.All()) FetchHotPart(lead.port->senders.front());

  // Where the arrivals go next, and the accounts of the buffer.
  Leads onward;
  for (const auto [port, frame] : routed.All()) {
    if (const PortId egress = *frame->route; egress < steering::kChooseAtEachNode) {
      FetchHotPart(net.ports[egress]);
      FetchLines(&net.ports[egress].classes[frame->priority]);
      FetchLines(&port->classes[frame->priority].ingress);
      onward.Add(net.ports[egress]);
    } else if (frame->IsOutbound()) {
      FetchLines(&frame->flow->route, 2);
      FetchLines(&port->peer->inbound);
    } else {
      FetchHotPart(frame->flow);
    }
  }
  for (const Lead& lead : forwarding.All()) {
    const Port& ingress = net.ports[lead.frame->ingress];
    FetchLines(&ingress, 2);
    FetchLines(&ingress.classes[lead.frame->priority].ingress);
  }

  for (const Lead& lead : onward.All()) FetchLines(&lead.port->peer->inbound);
}

}  // namespace ns3::fabric
