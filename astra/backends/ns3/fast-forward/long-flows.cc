#include "astra/backends/ns3/fast-forward/long-flows.h"

#include <algorithm>
#include <cmath>

namespace railyard::fast_forward {
namespace {

/// With fewer in a window, the order in which rivals take their turns still shows.
constexpr double kLeastPackets = 16;
constexpr double kPacketsLeftToSend = 2;
/// A flow can send at a steady rate into a queue that grows, but not for long. So only this share
/// of what was sent may have been added to what is in flight.
constexpr double kMostQueuedOfAFlow = 0.05;
constexpr double kMostQueuedOfAll = 0.005;

}  // namespace

std::optional<FlowReadings> ReadFlows(ns3::fabric::Network& net, std::optional<std::uint64_t> tag) {
  FlowReadings flows;
  for (ns3::fabric::QueuePair* qp : OpenQueuePairs(net)) {
    const ns3::fabric::SenderState sender = StateOf(*qp);
    if (tag && sender.tag != *tag) continue;
    if (sender.isStream || !sender.isSending) return std::nullopt;
    flows.push_back({qp, {sender.sentBytes, sender.lastSentAt}, sender.bytesInFlight});
  }
  return flows;
}

bool AddPaces(const FlowReadings& first, const FlowReadings& second, const FlowReadings& third,
              std::vector<Pace>& paces) {
  if (first.size() != third.size() || second.size() != third.size()) return false;
  double allGrowth = 0;
  double allSent = 0;
  for (std::size_t i = 0; i < third.size(); ++i) {
    if (first[i].flow != third[i].flow || second[i].flow != third[i].flow) return false;
    const ns3::fabric::SenderState sender = StateOf(*third[i].flow);
    const double packetBytes = sender.payloadBytes;
    const auto inFirst = static_cast<double>(second[i].sent.count - first[i].sent.count);
    const auto inSecond = static_cast<double>(third[i].sent.count - second[i].sent.count);
    if (std::min(inFirst, inSecond) < kLeastPackets * packetBytes) return false;
    Pace& pace = paces.emplace_back(PaceOf(first[i].sent, second[i].sent, third[i].sent));
    pace.unitsLeft = BytesToSkip(sender);

    const double growth =
        static_cast<double>(third[i].bytesInFlight) - static_cast<double>(first[i].bytesInFlight);
    const double jitterBytes = 2 * packetBytes;
    if (growth > kMostQueuedOfAFlow * (inFirst + inSecond) + jitterBytes) return false;
    if (std::abs(growth) > jitterBytes * sender.pathLinks) allGrowth += growth;
    allSent += inFirst + inSecond;
  }
  return std::abs(allGrowth) <= kMostQueuedOfAll * allSent;
}

double BytesToSkip(const ns3::fabric::SenderState& sender) {
  return static_cast<double>(sender.unsentBytes) - kPacketsLeftToSend * sender.payloadBytes;
}

void SkipFlows(ns3::fabric::Network& net, const FlowReadings& flows, std::span<const Pace> paces,
               Picoseconds time, Picoseconds lead) {
  for (std::size_t i = 0; i < flows.size(); ++i) {
    const Pace& pace = paces[i];
    const bool ends = pace.overall * static_cast<double>(time + lead) >= pace.unitsLeft;
    const double bytes =
        ends ? std::max(0.0, pace.unitsLeft) : pace.overall * static_cast<double>(time);
    const std::uint64_t packetBytes = StateOf(*flows[i].flow).payloadBytes;
    const double packets = std::round(bytes / static_cast<double>(packetBytes));
    SkipBytes(net, *flows[i].flow, static_cast<std::uint64_t>(packets) * packetBytes);
  }
}

}  // namespace railyard::fast_forward
