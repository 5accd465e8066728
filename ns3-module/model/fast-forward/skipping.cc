#include <algorithm>
#include <utility>

#include "../../api/fast-forward.h"
#include "../core/network.h"

namespace ns3::fabric {

std::vector<QueuePair*> OpenQueuePairs(Network& net) {
  std::vector<QueuePair*> open;
  net.queuePairs.ForEach([&](QueuePair& qp) {
    if (qp.references > 0 && !qp.hasEnded) open.push_back(&qp);
  });
  return open;
}

SenderState StateOf(const QueuePair& qp) {
  return {.tag = qp.flow.tag,
          .isStream = qp.isStream,
          .hasPort = qp.port != nullptr,
          .isSending = qp.isSending,
          .startedAt = qp.startedAt,
          .lastSentAt = qp.lastSentAt,
          .baseRtt = qp.sender.baseRttPs,
          .sentBytes = qp.sentBytes,
          .unsentBytes = qp.flow.bytes - qp.sentBytes,
          .ackedBytes = qp.sender.ackedBytes,
          .bytesInFlight = qp.sender.BytesInFlight(),
          .payloadBytes = qp.sender.payloadBytes,
          .pathLinks = qp.sender.pathLinks};
}

void SkipBytes(Network& net, QueuePair& qp, std::uint64_t bytes) {
  qp.flow.bytes -= bytes;
  if (qp.selective) qp.selective->Shorten(bytes);
  qp.message->record.ackedBytes += bytes;
  CountSkippedBytes(net, bytes);
}

void CountSkippedBytes(Network& net, std::uint64_t bytes) {
  net.counters.bytesSent += bytes;
  net.counters.bytesDelivered += bytes;
}

Picoseconds SkippedTimeOf(const Network& net) {
  return net.state.skippedTime;
}

std::uint32_t CatchUpsOf(const Network& net) {
  return net.state.catchUps;
}

Picoseconds CongestedUntil(const Network& net, PortId port) {
  const std::vector<FabricCongestionSpan>& spans = net.ports[port].congestion.Spans();
  return spans.empty() ? 0 : spans.back().endPs;
}

void LogCongestion(Network& net, PortId port, FabricCongestionSpan span) {
  span.sample.resize(std::min(span.sample.size(), kMostSampledFlows));
  net.ports[port].congestion.Append(std::move(span), congestion::SpansOfAPort(net));
}

}  // namespace ns3::fabric
