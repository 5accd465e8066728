#include "cli/flags/topo-cluster-flags.h"

#include <algorithm>

#include <fmt/core.h>

#include "ns3/fabric-topology-file.h"

#include "astra/topology/nvlink-rate.h"
#include "astra/topology/spec-reader.h"
#include "cli/flags/topo-tree-flags.h"
#include "common/flag-values.h"

namespace railyard {
namespace {

using ns3::FabricClusterSpec;

enum class ClusterTemplate : std::uint8_t { SpectrumX, AlibabaHpn, DcnPlus, None };

ClusterTemplate ReadTemplate(const CommandLine& line) {
  std::optional<Fields> name = line.Value("-topo");
  if (!name) return ClusterTemplate::None;
  return static_cast<ClusterTemplate>(
      name->Choice("the template", {"Spectrum-X", "AlibabaHPN", "DCN+"}));
}

FabricClusterSpec ShapeOf(ClusterTemplate chosen, const CommandLine& line) {
  if (chosen == ClusterTemplate::SpectrumX) return FabricClusterSpec::SpectrumX();
  if (chosen == ClusterTemplate::AlibabaHpn) return FabricClusterSpec::AlibabaHpn(line.Has("--dp"));
  if (chosen == ClusterTemplate::DcnPlus) return FabricClusterSpec::DcnPlus(line.Has("--dt"));
  return {.railOptimised = line.Has("--ro"),
          .dualTor = line.Has("--dt"),
          .dualPlane = line.Has("--dp")};
}

void ReadCounts(const CommandLine& line, FabricClusterSpec& spec) {
  const auto read = [&](std::string_view flag, std::uint32_t least, std::uint32_t& count) {
    count = CountOfFlag(line, flag, least, ns3::kMostFabricNodes).value_or(count);
  };
  read("-g", 1, spec.gpus);
  read("-gps", 1, spec.gpusPerServer);
  read("-nsps", 0, spec.nvSwitchesPerServer);
  read("-npa", 1, spec.nicsPerTor);
  read("-psn", 0, spec.spines);
  read("-app", 1, spec.torsPerSpine);
}

void ReadLinkProperties(const CommandLine& line, FabricClusterSpec& spec) {
  const auto readRate = [&](std::string_view flag, std::uint64_t& rateBps) {
    if (auto value = line.Value(flag)) {
      rateBps = value->RateBps("the rate", ns3::kSlowestFabricLinkBps);
    }
  };
  const auto readDelay = [&](std::string_view flag, std::int64_t& delayPs) {
    if (auto value = line.Value(flag)) {
      delayPs = ReadLinkDelay(*value);
    }
  };
  readRate("-nvbw", spec.nvlinkRateBps);
  readRate("-bw", spec.nicRateBps);
  readRate("-apbw", spec.uplinkRateBps);
  readDelay("-nl", spec.nvlinkDelayPs);
  readDelay("-l", spec.ethernetDelayPs);
  if (auto value = line.Value("-er")) spec.lossProbability = value->Probability("the probability");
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

void DeclareClusterFlags(CommandLine& line) {
  line.Add({{"-topo", "--topology"},
            "NAME",
            "Spectrum-X, AlibabaHPN or DCN+: fixes the shape, and changes the defaults below"});
  line.Add({{"--ro"}, "", "rail-optimised"});
  line.Add({{"--dt"}, "", "dual ToR"});
  line.Add({{"--dp"}, "", "dual plane, for a rail-optimised cluster with dual ToRs"});
  line.Add({{"-g", "--gpu"}, "N", "GPUs (default 32)"});
  line.Add({{"-gps", "--gpu_per_server"}, "N", "GPUs in a server (default 8)"});
  line.Add({{"-gt", "--gpu_type"}, "NAME", "the GPU type (default H100)"});
  line.Add({{"-nsps", "--nv_switch_per_server"}, "N", "NVSwitches in a server (default 1)"});
  line.Add(
      {{"-nvbw", "--nvlink_bw"},
       "RATE",
       "GPU to each NVSwitch (default: its share of the GPU type's rate, 2880Gbps for an H100)"});
  line.Add({{"-nl", "--nv_latency"}, "TIME", "GPU to NVSwitch (default 0.000025ms)"});
  line.Add({{"-bw", "--bandwidth"}, "RATE", "NIC to ToR (default 400Gbps)"});
  line.Add({{"-apbw", "--ap_bandwidth"}, "RATE", "ToR to spine (default 400Gbps)"});
  line.Add({{"-l", "--latency"}, "TIME", "NIC to ToR, and ToR to spine (default 0.0005ms)"});
  line.Add({{"-npa", "--nics_per_aswitch"}, "N", "NICs on a ToR (default 64)"});
  line.Add({{"-asn", "--asw_switch_num"}, "N", "ToRs; only checked, as the rest decides it"});
  line.Add({{"-psn", "--psw_switch_num"}, "N", "spines (default 64)"});
  line.Add({{"-app", "--asw_per_psw"}, "N", "the most ToRs that a spine takes (default 64)"});
  line.Add({{"-er", "--error_rate"}, "P", "the loss probability of all but NVLinks (default 0)"});
  DeclareTreeFlags(line);
}

FabricClusterSpec ReadClusterFlags(const CommandLine& line) {
  FabricClusterSpec spec = ShapeOf(ReadTemplate(line), line);
  ReadCounts(line, spec);
  if (auto type = line.Value("-gt")) spec.gpuType = ReadGpuType(*type);
  spec.nvlinkRateBps = SimaiNvlinkBps(spec.gpuType) / std::max(1U, spec.nvSwitchesPerServer);
  ReadLinkProperties(line, spec);
  return spec;
}

void WarnOfOverruledFlags(const CommandLine& line, const FabricClusterSpec& spec, Log& log) {
  const auto check = [&](std::string_view flag, bool tookEffect) {
    if (tookEffect || !line.Has(flag)) return;
    log.Warn(fmt::format("{} has no effect with -topo {}", flag, line.Text("-topo")));
  };
  check("--ro", spec.railOptimised);
  check("--dt", spec.dualTor);
  check("--dp", spec.dualPlane);
  if (HasTreeFlags(line)) {
    for (const char* flag : {"-asn", "-app"}) {
      if (line.Has(flag)) log.Warn(fmt::format("{} has no effect: the radix decides it", flag));
    }
    return;
  }
  std::optional<Fields> tors = line.Value("-asn");
  if (tors && tors->Count("the number") != spec.Tors()) {
    log.Warn(fmt::format("-asn {} has no effect: {} GPUs take {} ToRs", line.Text("-asn"),
                         spec.gpus, spec.Tors()));
  }
}

std::string SimaiFileName(const CommandLine& line, const FabricClusterSpec& spec) {
  // The name holds the NIC's rate as it was typed, unless that cannot be part of a name.
  std::string rate = line.Text("-bw");
  if (rate.empty() || rate.find('/') != std::string::npos) {
    rate = fmt::format("{}Gbps", static_cast<double>(spec.nicRateBps) / 1e9);
  }
  return fmt::format("{}_{}_{}", ShapeName(ReadTemplate(line), spec), rate, spec.gpuType);
}

}  // namespace railyard
