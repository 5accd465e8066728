#include "flows.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "nic.h"
#include "paths.h"
#include "pfc.h"
#include "steering.h"

namespace ns3::fabric::flows {
namespace {

/// The peers' ideal completion time, in whole nanoseconds.
Picoseconds StandaloneTime(const Network& net, const FabricFlow& flow, const PathMeasure& path) {
  const std::uint64_t packets = (flow.bytes - 1) / net.parameters.packetPayloadSize + 1;
  const std::uint64_t wireBytes = flow.bytes + packets * net.parameters.headerBytes;
  const long double nanoseconds = 8e9L * wireBytes / path.slowestRateBps;
  const long double range = static_cast<long double>(railyard::kClockRange) / railyard::kNanosecond;
  return path.baseRtt +
         static_cast<Picoseconds>(std::min(nanoseconds, range)) * railyard::kNanosecond;
}

void InitialiseSender(const Network& net, QueuePair& qp, const PathMeasure& path) {
  PathLimits base{path.baseRtt, path.BdpBytes()};
  // The fabric-wide figures cover switched paths only.
  if (net.parameters.globalT && path.isRelayed) {
    base = {std::max(base.rtt, net.largest.rtt), std::max(base.bdpBytes, net.largest.bdpBytes)};
  } else if (net.parameters.globalT) {
    base = net.largest;
  }
  FabricSender& sender = qp.sender;
  sender.lineRateBps = qp.port->fullRateBps;
  sender.rateBps = sender.lineRateBps;
  sender.payloadBytes = net.parameters.packetPayloadSize;
  sender.headerBytes = net.headerBytes;
  sender.switchesTrim = net.parameters.packetTrimming;
  sender.pathLinks = path.links;
  sender.baseRttPs = base.rtt;
  sender.baseWindowBytes = std::max<std::uint64_t>(1, base.bdpBytes);
  sender.windowBytes = net.parameters.hasWin || net.needs.setsWindow
                           ? sender.baseWindowBytes
                           : std::numeric_limits<std::uint64_t>::max();
}

}  // namespace

void Post(Network& net, const FabricFlow& flow, Picoseconds startTime) {
  const auto parts = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(net.parameters.qpsPerConnection, flow.bytes));
  pfc::Provide(net, flow.priority);
  Message& message = *net.messages.Take();
  message = {
      .record = {.flow = flow, .startPs = startTime}, .partsUnsent = parts, .partsUnended = parts};
  const std::uint64_t pair = std::uint64_t{flow.source} << 32U | flow.destination;
  for (std::uint32_t part = 0; part < parts; ++part) {
    QueuePair& qp = *net.queuePairs.Take();
    std::vector<PortId> route = std::move(qp.route);  // for its memory
    qp = {.flow = flow,
          .references = 1,
          .route = std::move(route),
          .message = &message,
          .ordinal = net.plant.flowsOfPair[pair]++};
    qp.flow.bytes = flow.bytes / parts + (part < flow.bytes % parts ? 1 : 0);
    qp.randomKey = Combine(Combine(Mix(net.parameters.seed), pair), qp.ordinal);
    if (part == 0) message.record.sourcePort = qp.SourcePort();
    Schedule(net, qp, EventKind::FlowStart, startTime);
  }
}

void Start(Network& net, QueuePair& qp) {
  qp.startedAt = net.Now();
  if (steering::FindRoute(net, qp, qp.route)) {
    FollowRoute(net, qp);
  } else if (net.graph.HasLinksDown()) {
    qp.isStranded = true;
  } else {
    End(net, qp, FabricFailure::Unreachable);
  }
}

void FollowRoute(Network& net, QueuePair& qp) {
  const PathMeasure path = MeasurePath(net, qp.route.data());
  const bool isFirstRoute = qp.port == nullptr;
  qp.isStranded = false;
  qp.port = &net.ports[qp.route.front()];
  qp.replyRouteOffset = path.links + 1;
  qp.dataRoute = net.choosesPerPacket && !path.isRelayed ? &steering::kUnfixedRoute : &qp.route[1];
  qp.message->ideal.Include(net, qp, qp.message->record.flow.bytes);
  if (path.isRelayed && !std::exchange(qp.message->isRelayed, true)) ++net.counters.relayedFlows;
  if (isFirstRoute) {
    qp.message->record.standalonePs = StandaloneTime(net, qp.message->record.flow, path);
    InitialiseSender(net, qp, path);
    if (net.repeatsSelectively)
      qp.selective = std::make_unique<SelectiveRepeat>(qp.sender, qp.flow.bytes);
    if (net.needs.everyAck) qp.controller = net.congestionControl->CreateController(qp.sender);
  }
  qp.sender.lineRateBps = qp.port->fullRateBps;
  qp.sender.rateBps =
      qp.controller ? std::min(qp.sender.rateBps, qp.sender.lineRateBps) : qp.sender.lineRateBps;
  if (qp.HasDataToSend()) nic::StartSending(net, qp);
}

void OnSent(Network& net, const QueuePair& qp) {
  if (qp.hasEnded) return;  // it failed while its last packet was leaving
  if (--qp.message->partsUnsent == 0) net.observer.OnFlowSent(qp.message->record);
}

[[gnu::noinline]] void End(Network& net, QueuePair& qp, FabricFailure failure) {
  nic::StopSending(qp);
  qp.hasEnded = true;
  Message& message = *qp.message;
  FabricFlowRecord& record = message.record;
  record.ackedBytes += qp.sender.ackedBytes;
  record.rateBps += qp.sender.rateBps;
  record.cnps += qp.cnps;
  if (failure != FabricFailure::None) record.failure = failure;
  if (--message.partsUnended == 0) {
    record.idealPs = message.ideal.Get();
    net.observer.OnFlowEnded(record);
    net.messages.Return(&message);
  }
  Release(net, qp);
}

std::vector<QueuePair*> Active(Network& net) {
  std::vector<QueuePair*> active;
  net.queuePairs.ForEach([&](QueuePair& qp) {
    if (qp.startedAt != kFabricNever && !qp.hasEnded) active.push_back(&qp);
  });
  std::sort(active.begin(), active.end(), [](const QueuePair* a, const QueuePair* b) {
    return std::pair(a->flow.source, a->Identity()) < std::pair(b->flow.source, b->Identity());
  });
  return active;
}

[[gnu::noinline]] void Schedule(Network& net, QueuePair& qp, EventKind kind, Picoseconds time) {
  ++qp.references;
  net.calendar.Schedule({time, kind, qp.flow.source, qp.Identity(), &qp});
}

}  // namespace ns3::fabric::flows
