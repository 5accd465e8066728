#include "astra/backends/ns3/reuse/held-bytes.h"

#include "astra/backends/ns3/reuse/sites.h"

namespace railyard::reuse {
namespace {

/// A hash table's node and bucket, and a shared pointer's counts.
constexpr std::size_t kBytesOfAnEntry = 128;

std::size_t FootprintBytes(const ns3::fabric::Footprint& footprint) {
  return HeapBytes(footprint.ports) + HeapBytes(footprint.switches);
}

}  // namespace

std::size_t HeldBytes(const Script& script) {
  return kBytesOfAnEntry + sizeof script + HeapBytes(script.lanes) + HeapBytes(script.payloads);
}

std::size_t HeldBytes(const Site& site) {
  // A lease that is taken has a position and a seat on each of its resources.
  const std::size_t claimBytes =
      site.lease.resources.size() * (sizeof(std::uint32_t) + sizeof(Claims<Lease>::Seat));
  return kBytesOfAnEntry + sizeof site + HeapBytes(site.nodes) + FootprintBytes(site.lease.reach) +
         HeapBytes(site.lease.resources) + claimBytes +
         (site.lastingCourse ? HeldBytes(*site.lastingCourse) : 0);
}

std::size_t HeldBytes(const Course& course) {
  return kBytesOfAnEntry + sizeof course + FootprintBytes(course.footprint) +
         HeapBytes(course.needs);
}

std::size_t HeldBytes(const Outcome& outcome) {
  const ns3::fabric::Effects& effects = outcome.effects;
  std::size_t bytes = kBytesOfAnEntry + sizeof outcome + HeapBytes(outcome.exits) +
                      HeapBytes(outcome.flows) + HeapBytes(effects.imprint.ports) +
                      HeapBytes(effects.imprint.lanes) + HeapBytes(effects.peakBytes) +
                      HeapBytes(effects.congestion) + HeapBytes(effects.incidents);
  for (const auto& [port, span] : effects.congestion) bytes += HeapBytes(span.sample);
  return bytes;
}

std::size_t HeldBytes(const Memo& memo) {
  const ns3::fabric::Miniature& miniature = memo.miniature;
  std::size_t bytes = 2 * kBytesOfAnEntry + sizeof memo + HeapBytes(memo.leastSendTimes) +
                      HeapBytes(miniature.topology.nodes) + HeapBytes(miniature.topology.links) +
                      HeapBytes(miniature.nodes) + HeapBytes(miniature.routes);
  for (const auto& routes : miniature.routes) {
    bytes += HeapBytes(routes);
    for (const auto& route : routes) bytes += HeapBytes(route);
  }
  return bytes;
}

}  // namespace railyard::reuse
