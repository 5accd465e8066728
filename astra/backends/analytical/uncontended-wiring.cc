#include "astra/backends/analytical/uncontended-wiring.h"

#include <algorithm>

#include "astra/records/usual-rate.h"
#include "common/percentile.h"

namespace railyard {
namespace {

/// Makes the NVLinks, or the other links, no slower and no longer than is usual among them.
void EvenOut(Wiring& wiring, bool nvlinks, double payloadShare) {
  std::vector<Wiring::Link*> links;
  std::vector<std::uint64_t> rates;
  std::vector<Picoseconds> delays;
  for (Wiring::Link& link : wiring.links) {
    if ((wiring.IsNvSwitch(link.a) || wiring.IsNvSwitch(link.b)) != nvlinks) continue;
    links.push_back(&link);
    rates.push_back(link.rateBps);
    delays.push_back(link.delay);
  }
  if (links.empty()) return;
  const std::uint64_t usualBps = UsualRateOf(std::move(rates));
  const Picoseconds usualDelay = UpperMedian(std::move(delays));
  for (Wiring::Link* link : links) {
    link->rateBps = static_cast<std::uint64_t>(
        static_cast<double>(std::max(link->rateBps, usualBps)) * payloadShare);
    link->delay = std::min(link->delay, usualDelay);
  }
}

}  // namespace

Wiring WithoutContention(Wiring wiring, double nvlinkPayloadShare) {
  const std::uint32_t hub = wiring.nodes++;
  for (Wiring::Link& link : wiring.links) {
    if (link.a >= wiring.endpoints) link.a = hub;
    if (link.b >= wiring.endpoints) link.b = hub;
  }
  std::erase_if(wiring.links, [](const Wiring::Link& link) { return link.a == link.b; });
  EvenOut(wiring, false, 1);
  EvenOut(wiring, true, nvlinkPayloadShare);
  return wiring;
}

}  // namespace railyard
