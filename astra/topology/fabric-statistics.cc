#include "astra/topology/fabric-statistics.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "astra/topology/fabric-bisection.h"
#include "common/units.h"

namespace railyard {
namespace {

struct NodeCapacity {
  std::uint64_t ports = 0;
  double downBps = 0;
  double sidewaysBps = 0;
  double upBps = 0;

  void Add(Tier own, Tier other, std::uint64_t rateBps) {
    ++ports;
    double& outBps = other > own ? upBps : sidewaysBps;
    (other < own ? downBps : outBps) += static_cast<double>(rateBps);
  }
};

std::string FormatLargeRate(double bitsPerSecond) {
  constexpr double kTerabit = 1e12;
  return bitsPerSecond >= 1000 * kTerabit ? fmt::format("{:.0f} Tbit/s", bitsPerSecond / kTerabit)
                                          : FormatRate(static_cast<std::uint64_t>(bitsPerSecond));
}

std::string FormatTierTable(const FabricStatistics& statistics) {
  constexpr std::string_view kRow = "{:<18}{:>9}{:>12}{:>16}{:>19}";
  std::string text =
      fmt::format(kRow, "tier", "nodes", "ports", "most on a node", "oversubscription") + '\n';
  for (const auto& [tier, row] : statistics.tiers) {
    text += fmt::format(
                kRow, TierName(tier), row.nodes, row.ports, row.mostPorts,
                row.oversubscription == 0 ? "-" : fmt::format("{:.4g}:1", row.oversubscription)) +
            '\n';
  }
  return text;
}

std::string FormatLinkTable(const FabricStatistics& statistics) {
  constexpr std::string_view kRow = "{:<18}{:>9}{:>16}\n";
  std::string text = fmt::format(kRow, "links", "count", "rate");
  for (const auto& [kind, count] : statistics.links) {
    const auto [lower, upper, rateBps] = kind;
    text += fmt::format(kRow, LinkTierName(lower, upper), count, FormatRate(rateBps));
  }
  return text;
}

std::string DescribeDiameter(const FabricDiameter& diameter) {
  const std::string length =
      fmt::format("{} link{}", diameter.links, diameter.links == 1 ? "" : "s");
  if (diameter.parts > 1) {
    return fmt::format("{}, but the GPUs fall into {} parts that no link joins", length,
                       diameter.parts);
  }
  return length +
         (diameter.needsRelays ? "; some GPUs have no path of Ethernet switches between them" : "");
}

}  // namespace

FabricStatistics MeasureFabric(const ns3::FabricTopology& topology) {
  const std::vector<Tier> tiers = InferTiers(topology);
  FabricStatistics statistics{.diameter = MeasureDiameter(topology)};
  std::vector<NodeCapacity> capacities(tiers.size());
  for (const ns3::FabricLink& link : topology.links) {
    capacities[link.a].Add(tiers[link.a], tiers[link.b], link.rateBps);
    capacities[link.b].Add(tiers[link.b], tiers[link.a], link.rateBps);
    const auto [lower, upper] = std::minmax(tiers[link.a], tiers[link.b]);
    ++statistics.links[{lower, upper, link.rateBps}];
  }
  for (std::size_t node = 0; node < tiers.size(); ++node) {
    const NodeCapacity& capacity = capacities[node];
    TierStatistics& tier = statistics.tiers[tiers[node]];
    ++tier.nodes;
    tier.ports += capacity.ports;
    tier.mostPorts = std::max(tier.mostPorts, capacity.ports);
    const double outBps = capacity.upBps > 0 ? capacity.upBps : capacity.sidewaysBps;
    if (tiers[node] < kTorTier || outBps == 0) continue;
    tier.oversubscription = std::max(tier.oversubscription, capacity.downBps / outBps);
  }
  const std::uint64_t gpus = statistics.tiers[kGpuTier].nodes;
  statistics.servers = (gpus + topology.gpusPerServer - 1) / topology.gpusPerServer;
  statistics.gpusInHalf =
      statistics.servers > 1 ? statistics.servers / 2 * topology.gpusPerServer : gpus / 2;
  statistics.bisectionBps = MaxFlowFromFirstGpusBps(topology, statistics.gpusInHalf);
  return statistics;
}

std::string FormatFabricStatistics(const FabricStatistics& statistics) {
  std::uint64_t switches = 0;
  std::uint64_t ports = 0;
  for (const auto& [tier, row] : statistics.tiers) {
    if (tier >= kTorTier) switches += row.nodes;
    ports += row.ports;
  }
  const auto gpusInHalf = static_cast<double>(std::max<std::uint64_t>(1, statistics.gpusInHalf));
  return fmt::format(
      "GPUs       {}\nservers    {}\nswitches   {}\nlinks      {}\n"
      "bisection  {} each way, {} for each GPU\ndiameter   {}\n\n{}\n{}",
      statistics.tiers.at(kGpuTier).nodes, statistics.servers, switches, ports / 2,
      FormatLargeRate(statistics.bisectionBps),
      FormatLargeRate(statistics.bisectionBps / gpusInHalf), DescribeDiameter(statistics.diameter),
      FormatTierTable(statistics), FormatLinkTable(statistics));
}

}  // namespace railyard
