#include "messages.h"

#include <algorithm>
#include <limits>

namespace ns3::fabric::messages {
namespace {

void EndPart(Network& net, Message& message, FabricFailure failure) {
  FabricFlowRecord& record = message.record;
  if (failure != FabricFailure::None) record.failure = failure;
  if (--message.partsUnended > 0) return;
  record.idealPs = std::max(record.idealPs, message.ideal.Get());
  net.observer.OnFlowEnded(record);
  net.messages.Return(&message);
}

void EndSegments(Network& net, QueuePair& qp, std::uint64_t byte, FabricFailure failure) {
  while (const Segment* segment = qp.stream.TakeEndedBy(byte)) {
    FabricFlowRecord& record = segment->message->record;
    record.rateBps += segment->rateBps;
    record.cnps += segment->cnps;
    if (failure == FabricFailure::None) {
      record.ackedBytes += segment->bytes;
      net.counters.bytesDelivered += segment->bytes;
    }
    EndPart(net, *segment->message, failure);
  }
}

/// The last byte of the queue pair's next message has left for the first time.
void OnSent(Network& net, QueuePair& qp) {
  Message& message = qp.isStream ? *qp.stream.TakeSent().message : *qp.message;
  if (--message.partsUnsent == 0) net.observer.OnFlowSent(message.record);
}

void OnEnded(Network& net, QueuePair& qp) {
  if (qp.isStream) {
    EndSegments(net, qp, std::numeric_limits<std::uint64_t>::max(), qp.failure);
    return;
  }
  FabricFlowRecord& record = qp.message->record;
  record.ackedBytes += qp.sender.ackedBytes;
  record.rateBps += qp.sender.rateBps;
  record.cnps += qp.cnps;
  EndPart(net, *qp.message, qp.failure);
}

}  // namespace

[[gnu::noinline]] void Report(Network& net, const Notification& notification) {
  if (net.partition != nullptr) {
    net.partition->notifications.push_back({notification, net.calendar.Position(), net.eventCount});
    return;
  }
  switch (notification.kind) {
    case Notification::Kind::Sent:
      OnSent(net, *notification.flow);
      break;
    case Notification::Kind::Arrived:
      EndSegments(net, *notification.flow, notification.byte, FabricFailure::None);
      break;
    case Notification::Kind::Ended:
      OnEnded(net, *notification.flow);
      break;
    case Notification::Kind::Pause:
    case Notification::Kind::Resume:
      net.observer.OnPfcReceived(net.graph.NodeOf(notification.port),
                                 net.graph.NumberOf(notification.port), notification.priority,
                                 notification.kind == Notification::Kind::Pause);
      break;
  }
}

}  // namespace ns3::fabric::messages
