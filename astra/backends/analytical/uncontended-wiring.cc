#include "astra/backends/analytical/uncontended-wiring.h"

#include <algorithm>
#include <functional>

#include "astra/records/usual-rate.h"
#include "common/percentile.h"

namespace railyard {
namespace {

std::uint64_t RateOfLinks(const std::vector<ns3::FabricLink*>& links) {
  std::uint64_t bps = 0;
  for (const ns3::FabricLink* link : links) bps += link->rateBps;
  return bps;
}

/// Raises the slowest of `links` to one level, at which they have `totalBps` together.
void RaiseTo(std::vector<ns3::FabricLink*>& links, std::uint64_t totalBps) {
  if (RateOfLinks(links) >= totalBps) return;
  std::ranges::sort(links, std::greater(), &ns3::FabricLink::rateBps);
  std::size_t left = links.size();
  for (ns3::FabricLink* link : links) {
    link->rateBps = std::max<std::uint64_t>(link->rateBps, totalBps / left--);
    totalBps -= link->rateBps;
  }
}

/// Makes each GPU's NVLinks, or its other links, together no slower than is usual, and none of them
/// longer. A GPU's links need not be equal: an H100 has four or five to each NVSwitch.
void EvenOut(Wiring& wiring, bool nvlinks, double payloadShare) {
  std::vector<ns3::FabricLink*> links;
  std::vector<std::vector<ns3::FabricLink*>> linksOfGpu(wiring.cluster.ranks);
  std::vector<Picoseconds> delays;
  for (ns3::FabricLink& link : wiring.links) {
    if ((wiring.IsNvSwitch(link.a) || wiring.IsNvSwitch(link.b)) != nvlinks) continue;
    links.push_back(&link);
    for (const std::uint32_t end : {link.a, link.b}) {
      if (wiring.IsRank(end)) linksOfGpu[end].push_back(&link);
    }
    delays.push_back(link.delayPs);
  }
  std::erase_if(linksOfGpu, [](const auto& own) { return own.empty(); });
  if (linksOfGpu.empty()) return;
  std::vector<std::uint64_t> rates(linksOfGpu.size());
  std::ranges::transform(linksOfGpu, rates.begin(), RateOfLinks);
  const std::uint64_t usualBps = UsualRateOf(std::move(rates));
  for (std::vector<ns3::FabricLink*>& own : linksOfGpu) RaiseTo(own, usualBps);
  const Picoseconds usualDelay = UpperMedian(std::move(delays));
  for (ns3::FabricLink* link : links) {
    link->rateBps = static_cast<std::uint64_t>(static_cast<double>(link->rateBps) * payloadShare);
    link->delayPs = std::min(link->delayPs, usualDelay);
  }
}

}  // namespace

Wiring WithoutContention(Wiring wiring, double nvlinkPayloadShare) {
  const std::uint32_t hub = wiring.nodes++;
  for (ns3::FabricLink& link : wiring.links) {
    if (link.a >= wiring.endpoints) link.a = hub;
    if (link.b >= wiring.endpoints) link.b = hub;
  }
  std::erase_if(wiring.links, [](const ns3::FabricLink& link) { return link.a == link.b; });
  EvenOut(wiring, false, 1);
  EvenOut(wiring, true, nvlinkPayloadShare);
  return wiring;
}

}  // namespace railyard
