#include "cli/topo-tree-flags.h"

#include "astra/fabrics/fabric-plan.h"
#include "astra/fabrics/spec-reader.h"

namespace railyard {
namespace {

/// SimAI's rates are those of a link, and a spec's those of a GPU or a NIC.
FabricSpec SpecOfCluster(const ns3::FabricClusterSpec& cluster) {
  return {.shape = cluster.railOptimised ? FabricShape::RailOptimised : FabricShape::FatTree,
          .gpus = cluster.gpus,
          .gpuType = cluster.gpuType,
          .gpusPerServer = cluster.gpusPerServer,
          .nvSwitches = cluster.nvSwitchesPerServer,
          .nvlinkRateBps = cluster.nvlinkRateBps * cluster.nvSwitchesPerServer,
          .nvlinkDelay = cluster.nvlinkDelayPs,
          .nicRateBps = cluster.nicRateBps * (cluster.dualTor ? 2 : 1),
          .planes = cluster.dualPlane ? 2U : 1U,
          .dualTor = cluster.dualTor && !cluster.dualPlane,
          .uplinkRateBps = {cluster.uplinkRateBps, cluster.uplinkRateBps},
          .delay = {cluster.ethernetDelayPs, cluster.ethernetDelayPs, cluster.ethernetDelayPs},
          .lossProbability = cluster.lossProbability};
}

}  // namespace

void DeclareTreeFlags(CommandLine& line) {
  line.Add({{"--tiers"}, "N", "sizes a fat tree of 2 or 3 tiers from the flags below"});
  line.Add({{"--radix"}, "N", "the ports of its switches (default 128)"});
  line.Add({{"--oversubscription"}, "RATIO", "at its ToRs (default 1)"});
  line.Add({{"--pods"}, "N", "its pods (default: the fewest); -psn counts the spines of one"});
}

bool HasTreeFlags(const CommandLine& line) {
  return line.Has("--tiers") || line.Has("--radix") || line.Has("--oversubscription") ||
         line.Has("--pods");
}

FabricSpec ReadTreeFlags(const CommandLine& line, const ns3::FabricClusterSpec& cluster) {
  if (cluster.dualPlane && !cluster.dualTor) line.Fail("a dual plane needs dual ToRs: add --dt");
  FabricSpec spec = SpecOfCluster(cluster);
  spec.flagOfKey = {{"gpus", "-g"},           {"tiers", "--tiers"},
                    {"radix", "--radix"},     {"pods", "--pods"},
                    {"nics_per_tor", "-npa"}, {"oversubscription", "--oversubscription"},
                    {"spines", "-psn"},       {"nvswitches", "-nsps"}};
  for (const auto& [key, flag] : spec.flagOfKey) {
    if (line.Has(flag)) spec.given[key] = {flag};
  }
  const auto count = [&](std::string_view flag, std::uint32_t least, std::uint32_t most,
                         std::uint32_t otherwise = 0) {
    std::optional<Fields> value = line.Value(flag);
    return value ? value->Count32("the number", least, most) : otherwise;
  };
  // SimAI's default ToR has 64 NICs and 64 uplinks.
  spec.radix.fill(count("--radix", 2, kMostRadix, 128));
  spec.tiers = count("--tiers", 2, 3);
  spec.pods = count("--pods", 1, kMostRadix);
  spec.nicsPerTor = count("-npa", 1, kMostRadix);
  spec.spines = count("-psn", 1, kMostRadix);
  if (auto ratio = line.Value("--oversubscription")) {
    spec.oversubscription[0] = ReadOversubscription(*ratio);
  }
  return spec;
}

}  // namespace railyard
