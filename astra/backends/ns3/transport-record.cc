#include "astra/backends/ns3/transport-record.h"

#include <algorithm>
#include <map>

#include "ns3-module/helper/fabric-conf-internal.h"
#include "ns3-module/model/core/link.h"

namespace railyard {

TransportRecord RecordOfTransport(const ns3::fabric::Network& net) {
  const ns3::FabricParameters& parameters = net.parameters;
  const char* withoutCredits = parameters.enablePfc ? "PFC" : "no flow control";
  TransportRecord record{
      .congestionControl = ns3::fabric::NameOfScheme(net.congestionControl->GetInstanceTypeId()),
      .loadBalancer = ns3::fabric::NameOfScheme(net.loadBalancer->GetInstanceTypeId()),
      .flowControl = parameters.flowControl == ns3::FabricCredits ? "credits" : withoutCredits,
      .trims = parameters.packetTrimming};
  const bool rounds = parameters.serialisationRounding == ns3::FabricWholeNanoseconds;
  std::map<std::uint64_t, ns3::FabricEcnThresholds> thresholds;
  for (const ns3::fabric::Port& port : net.ports) {
    if (port.marksEcn) thresholds.try_emplace(port.fullRateBps, port.ecn);
    if (!rounds || port.sentBytes == 0) continue;
    const auto exact = static_cast<double>(
        ns3::fabric::link::TimeOnWire(ns3::FabricPicoseconds, net.fullFrameBytes, port.rateBps));
    record.roundedAway =
        std::max(record.roundedAway, 1 - static_cast<double>(port.fullFrameTime) / exact);
  }
  for (const auto& [rateBps, ecn] : thresholds)
    record.markings.push_back({rateBps, ecn.kminBytes, ecn.kmaxBytes, ecn.pmax});
  return record;
}

}  // namespace railyard
