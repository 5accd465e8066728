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
struct PrefetchTarget {
  const Port* port;
  const Frame* frame;
};

class PrefetchBatch {
 public:
  void Add(const Port& port, const Frame* frame = nullptr) {
    m_targets[m_count++] = {&port, frame};
  }
  std::span<PrefetchTarget> All() { return {m_targets.data(), m_count}; }

 private:
  std::array<PrefetchTarget, kBatch> m_targets;
  std::size_t m_count = 0;
};

const TrafficClass& WaitingClassOf(const Port& port) {
  return port.classes[static_cast<std::size_t>(std::countr_zero(port.waiting))];
}

}  // namespace

[[gnu::noinline]] void LookAhead(Network& net) {
  PrefetchBatch arrivals;
  PrefetchBatch wakes;
  net.calendar.Foresee(kBatch, [&](std::uint32_t place) {
    const Port& port = net.ports[place >> 1U];
    FetchHotPart(port);
    ((place & 1U) == link::WakeUp ? wakes : arrivals).Add(port);
  });

  // The frames that arrive, and where those that will leave are kept.
  for (PrefetchTarget& target : arrivals.All())
    FetchLines(target.frame = target.port->inbound.Front());
  PrefetchBatch forwarding;
  PrefetchBatch sending;
  for (const PrefetchTarget& target : wakes.All()) {
    const Port& port = *target.port;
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
  PrefetchBatch routed;
  for (const auto [port, frame] : arrivals.All()) {
    if (frame == nullptr || frame->IsPfc()) continue;
    FetchLines(frame->route);
    FetchLines(frame->next);
    routed.Add(*port, frame);
  }
  for (PrefetchTarget& target : forwarding.All())
    FetchLines(target.frame = WaitingClassOf(*target.port).queue.Front());
  for (const PrefetchTarget& target : sending.All()) FetchHotPart(target.port->senders.front());

  // Where the arrivals go next, and the accounts of the buffer.
  PrefetchBatch onward;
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
  for (const PrefetchTarget& target : forwarding.All()) {
    const Port& ingress = net.ports[target.frame->ingress];
    FetchLines(&ingress, 2);
    FetchLines(&ingress.classes[target.frame->priority].ingress);
  }

  for (const PrefetchTarget& target : onward.All()) FetchLines(&target.port->peer->inbound);
}

}  // namespace ns3::fabric
