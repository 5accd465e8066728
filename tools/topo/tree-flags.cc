#include "tools/topo/tree-flags.h"

#include "astra/topology/fabric-plan.h"
#include "astra/topology/spec-reader.h"
#include "common/flag-values.h"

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

void DeclareTreeFlags(Flags& flags) {
  flags.Add({{"--tiers"}, "N", "sizes a fat tree of 2 or 3 tiers from the flags below"});
  flags.Add({{"--radix"}, "N", "the ports of its switches (default 128)"});
  flags.Add({{"--oversubscription"}, "RATIO", "at its ToRs (default 1)"});
  flags.Add({{"--pods"}, "N", "its pods (default: the fewest); -psn counts the spines of one"});
}

bool HasTreeFlags(const Flags& flags) {
  return flags.Has("--tiers") || flags.Has("--radix") || flags.Has("--oversubscription") ||
         flags.Has("--pods");
}

FabricSpec ReadTreeFlags(const Flags& flags, const ns3::FabricClusterSpec& cluster) {
  if (cluster.dualPlane && !cluster.dualTor) flags.Fail("a dual plane needs dual ToRs: add --dt");
  FabricSpec spec = SpecOfCluster(cluster);
  spec.flagOfKey = {{"gpus", "-g"},           {"tiers", "--tiers"},
                    {"radix", "--radix"},     {"pods", "--pods"},
                    {"nics_per_tor", "-npa"}, {"oversubscription", "--oversubscription"},
                    {"spines", "-psn"},       {"nvswitches", "-nsps"}};
  for (const auto& [key, flag] : spec.flagOfKey) {
    if (flags.Has(flag)) spec.given[key] = {flag};
  }
  // SimAI's default ToR has 64 NICs and 64 uplinks.
  spec.radix.fill(CountOfFlag(flags, "--radix", 2, kMostRadix).value_or(128));
  spec.tiers = CountOfFlag(flags, "--tiers", 2, 3).value_or(0);
  spec.pods = CountOfFlag(flags, "--pods", 1, kMostRadix).value_or(0);
  spec.nicsPerTor = CountOfFlag(flags, "-npa", 1, kMostRadix).value_or(0);
  spec.spines = CountOfFlag(flags, "-psn", 1, kMostRadix).value_or(0);
  if (auto ratio = flags.Value("--oversubscription")) {
    spec.oversubscription[0] = ReadOversubscription(*ratio);
  }
  return spec;
}

}  // namespace railyard
