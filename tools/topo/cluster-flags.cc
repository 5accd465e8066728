#include "tools/topo/cluster-flags.h"

#include <algorithm>

#include <fmt/core.h>

#include "ns3/fabric-topology-file.h"

#include "astra/topology/nvlink-rate.h"
#include "astra/topology/spec-reader.h"
#include "common/flag-values.h"
#include "tools/topo/tree-flags.h"

namespace railyard {
namespace {

using ns3::FabricClusterSpec;

enum class ClusterTemplate : std::uint8_t { SpectrumX, AlibabaHpn, DcnPlus, None };

ClusterTemplate ReadTemplate(const Flags& flags) {
  std::optional<Fields> name = flags.Value("-topo");
  if (!name) return ClusterTemplate::None;
  return static_cast<ClusterTemplate>(
      name->Choice("the template", {"Spectrum-X", "AlibabaHPN", "DCN+"}));
}

FabricClusterSpec ShapeOf(ClusterTemplate chosen, const Flags& flags) {
  if (chosen == ClusterTemplate::SpectrumX) return FabricClusterSpec::SpectrumX();
  if (chosen == ClusterTemplate::AlibabaHpn)
    return FabricClusterSpec::AlibabaHpn(flags.Has("--dp"));
  if (chosen == ClusterTemplate::DcnPlus) return FabricClusterSpec::DcnPlus(flags.Has("--dt"));
  return {.railOptimised = flags.Has("--ro"),
          .dualTor = flags.Has("--dt"),
          .dualPlane = flags.Has("--dp")};
}

void ReadCounts(const Flags& flags, FabricClusterSpec& spec) {
  const auto read = [&](std::string_view flag, std::uint32_t least, std::uint32_t& count) {
    count = CountOfFlag(flags, flag, least, ns3::kMostFabricNodes).value_or(count);
  };
  read("-g", 1, spec.gpus);
  read("-gps", 1, spec.gpusPerServer);
  read("-nsps", 0, spec.nvSwitchesPerServer);
  read("-npa", 1, spec.nicsPerTor);
  read("-psn", 0, spec.spines);
  read("-app", 1, spec.torsPerSpine);
}

void ReadLinkProperties(const Flags& flags, FabricClusterSpec& spec) {
  const auto readRate = [&](std::string_view flag, std::uint64_t& rateBps) {
    if (auto value = flags.Value(flag)) {
      rateBps = value->RateBps("the rate", ns3::kSlowestFabricLinkBps);
    }
  };
  const auto readDelay = [&](std::string_view flag, std::int64_t& delayPs) {
    if (auto value = flags.Value(flag)) {
      delayPs = ReadLinkDelay(*value);
    }
  };
  readRate("-nvbw", spec.nvlinkRateBps);
  readRate("-bw", spec.nicRateBps);
  readRate("-apbw", spec.uplinkRateBps);
  readDelay("-nl", spec.nvlinkDelayPs);
  readDelay("-l", spec.ethernetDelayPs);
  if (auto value = flags.Value("-er")) spec.lossProbability = value->Probability("the probability");
}

std::string ShapeName(ClusterTemplate chosen, const FabricClusterSpec& spec) {
  const std::string size = fmt::format("{}g_{}gps", spec.gpus, spec.gpusPerServer);
  const std::string_view tors = spec.dualTor ? "DualToR" : "SingleToR";
  const std::string_view planes = spec.dualPlane ? "DualPlane" : "SinglePlane";
  if (chosen == ClusterTemplate::SpectrumX) return "Spectrum-X_" + size;
  if (chosen == ClusterTemplate::AlibabaHpn) {
    return fmt::format("AlibabaHPN_{}_{}_{}", size, tors, planes);
  }
  if (chosen == ClusterTemplate::DcnPlus) return fmt::format("DCN+{}_{}", tors, size);
  if (!spec.railOptimised) return fmt::format("No_Rail_Opti_{}_{}", size, tors);
  if (!spec.dualTor) return fmt::format("Rail_Opti_{}_{}", tors, size);
  return fmt::format("Rail_Opti_{}_{}_{}", size, tors, planes);
}

}  // namespace

void DeclareClusterFlags(Flags& flags) {
  flags.Add({{"-topo", "--topology"},
             "NAME",
             "Spectrum-X, AlibabaHPN or DCN+: fixes the shape, and changes the defaults below"});
  flags.Add({{"--ro"}, "", "rail-optimised"});
  flags.Add({{"--dt"}, "", "dual ToR"});
  flags.Add({{"--dp"}, "", "dual plane, for a rail-optimised cluster with dual ToRs"});
  flags.Add({{"-g", "--gpu"}, "N", "GPUs (default 32)"});
  flags.Add({{"-gps", "--gpu_per_server"}, "N", "GPUs in a server (default 8)"});
  flags.Add({{"-gt", "--gpu_type"}, "NAME", "the GPU type (default H100)"});
  flags.Add({{"-nsps", "--nv_switch_per_server"}, "N", "NVSwitches in a server (default 1)"});
  flags.Add(
      {{"-nvbw", "--nvlink_bw"},
       "RATE",
       "GPU to each NVSwitch (default: its share of the GPU type's rate, 2880Gbps for an H100)"});
  flags.Add({{"-nl", "--nv_latency"}, "TIME", "GPU to NVSwitch (default 0.000025ms)"});
  flags.Add({{"-bw", "--bandwidth"}, "RATE", "NIC to ToR (default 400Gbps)"});
  flags.Add({{"-apbw", "--ap_bandwidth"}, "RATE", "ToR to spine (default 400Gbps)"});
  flags.Add({{"-l", "--latency"}, "TIME", "NIC to ToR, and ToR to spine (default 0.0005ms)"});
  flags.Add({{"-npa", "--nics_per_aswitch"}, "N", "NICs on a ToR (default 64)"});
  flags.Add({{"-asn", "--asw_switch_num"}, "N", "ToRs; only checked, as the rest decides it"});
  flags.Add({{"-psn", "--psw_switch_num"}, "N", "spines (default 64)"});
  flags.Add({{"-app", "--asw_per_psw"}, "N", "the most ToRs that a spine takes (default 64)"});
  flags.Add({{"-er", "--error_rate"}, "P", "the loss probability of all but NVLinks (default 0)"});
  DeclareTreeFlags(flags);
}

FabricClusterSpec ReadClusterFlags(const Flags& flags) {
  FabricClusterSpec spec = ShapeOf(ReadTemplate(flags), flags);
  ReadCounts(flags, spec);
  if (auto type = flags.Value("-gt")) spec.gpuType = ReadGpuType(*type);
  spec.nvlinkRateBps = SimaiNvlinkBps(spec.gpuType) / std::max(1U, spec.nvSwitchesPerServer);
  ReadLinkProperties(flags, spec);
  return spec;
}

void WarnOfOverruledFlags(const Flags& flags, const FabricClusterSpec& spec, Log& log) {
  const auto check = [&](std::string_view flag, bool tookEffect) {
    if (tookEffect || !flags.Has(flag)) return;
    log.Warn(fmt::format("{} has no effect with -topo {}", flag, flags.Text("-topo")));
  };
  check("--ro", spec.railOptimised);
  check("--dt", spec.dualTor);
  check("--dp", spec.dualPlane);
  if (HasTreeFlags(flags)) {
    for (const char* flag : {"-asn", "-app"}) {
      if (flags.Has(flag)) log.Warn(fmt::format("{} has no effect: the radix decides it", flag));
    }
    return;
  }
  std::optional<Fields> tors = flags.Value("-asn");
  if (tors && tors->Count("the number") != spec.Tors()) {
    log.Warn(fmt::format("-asn {} has no effect: {} GPUs take {} ToRs", flags.Text("-asn"),
                         spec.gpus, spec.Tors()));
  }
}

std::string SimaiFileName(const Flags& flags, const FabricClusterSpec& spec) {
  // The name holds the NIC's rate as it was typed, unless that cannot be part of a name.
  std::string rate = flags.Text("-bw");
  if (rate.empty() || rate.find('/') != std::string::npos) {
    rate = fmt::format("{}Gbps", static_cast<double>(spec.nicRateBps) / 1e9);
  }
  return fmt::format("{}_{}_{}", ShapeName(ReadTemplate(flags), spec), rate, spec.gpuType);
}

}  // namespace railyard
