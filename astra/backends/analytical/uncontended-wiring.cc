#include "astra/backends/analytical/uncontended-wiring.h"

#include <algorithm>

#include "common/percentile.h"

namespace railyard {

Wiring WithoutContention(Wiring wiring, double nvlinkPayloadShare) {
  const std::uint32_t hub = wiring.nodes++;
  for (Wiring::Link& link : wiring.links) {
    if (link.a >= wiring.endpoints) link.a = hub;
    if (link.b >= wiring.endpoints) link.b = hub;
  }
  std::erase_if(wiring.links, [](const Wiring::Link& link) { return link.a == link.b; });

  for (const bool nvlinks : {false, true}) {
    const auto isOfPlane = [&](const Wiring::Link& link) {
      return (wiring.IsNvSwitch(link.a) || wiring.IsNvSwitch(link.b)) == nvlinks;
    };
    std::vector<std::uint64_t> rates;
    for (const Wiring::Link& link : wiring.links) {
      if (isOfPlane(link)) rates.push_back(link.rateBps);
    }
    if (rates.empty()) continue;
    const std::uint64_t usualBps = UpperMedian(std::move(rates));
    for (Wiring::Link& link : wiring.links) {
      if (!isOfPlane(link)) continue;
      const auto rateBps = static_cast<double>(std::max(link.rateBps, usualBps));
      link.rateBps = static_cast<std::uint64_t>(rateBps * (nvlinks ? nvlinkPayloadShare : 1));
    }
  }
  return wiring;
}

}  // namespace railyard
