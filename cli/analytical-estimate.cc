#include "cli/analytical-estimate.h"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "cli/busbw-measurement.h"
#include "cli/flags/flag-values.h"
#include "cli/server-flags.h"
#include "cli/workload-flag.h"
#include "common/text-reader.h"
#include "common/words.h"
#include "formats/simai/busbw-cost.h"
#include "formats/simai/hardware-cost.h"
#include "formats/simai/iteration-estimate.h"
#include "formats/simai/result-name.h"

namespace railyard {
namespace {

Overlaps ReadOverlaps(const CommandLine& line) {
  Overlaps overlaps;
  for (const auto& [flag, share] : {std::pair{"-dp_o", &overlaps.dp},
                                    {"-tp_o", &overlaps.tp},
                                    {"-ep_o", &overlaps.ep},
                                    {"-pp_o", &overlaps.pp}}) {
    if (auto value = line.Value(flag)) *share = static_cast<float>(value->Probability("the share"));
  }
  return overlaps;
}

void CheckSourceOfBandwidths(const CommandLine& line, const ServerFlags& flags, Log& log) {
  if (line.Has("-busbw") && line.Has("-n")) {
    line.Fail("-busbw gives the bandwidths that -n would measure, expected one of them");
  }
  if (!line.Has("-n")) BusbwMeasurement::WarnOfFlags(line, log);
  if (line.Has("-busbw") || line.Has("-n")) {
    std::vector<std::string> idle = flags.bandwidthFlags;
    if (line.Has("--ratio-tables")) idle.emplace_back("--ratio-tables");
    WarnOfIdleFlags(idle, line.Has("-n") ? "with -n" : "with -busbw", log);
  } else if (flags.bandwidthFlags.empty()) {
    log.Warn(fmt::format(
        "no bandwidths are given by -busbw, -n, -nv or -nic, so an {}'s are taken: -nv {:g} -nic "
        "{:g}",
        flags.server.gpuType, flags.server.nvlinkGibPerSecond, flags.server.nicGibPerSecond));
  }
}

/// The flags come first, then the header, then the topology.
Machine MachineOf(const CommandLine& line, const ServerFlags& flags, const SimaiWorkload& workload,
                  const BusbwMeasurement* measurement) {
  Machine machine{.ranks = 0, .gpusPerServer = flags.server.gpus};
  if (measurement) {
    machine.ranks = measurement->GetCluster().ranks;
    if (!line.Has("-g_p_s")) machine.gpusPerServer = measurement->GetCluster().gpusPerServer;
  }
  machine.ranks = flags.gpus.value_or(workload.allGpus.value_or(machine.ranks));
  if (machine.ranks == 0) line.Fail("the workload does not give its GPUs, expected -g N");
  return machine;
}

std::optional<RatioTables> LoadRatioTables(const CommandLine& line, Log& log) {
  if (line.Has("--ratio-tables")) return RatioTables(line.Text("--ratio-tables"));
  if (std::filesystem::exists(RatioTables::kSimaiFolder)) {
    return RatioTables(RatioTables::kSimaiFolder);
  }
  log.Warn(
      fmt::format("SimAI's ratio tables are not in {} or given by --ratio-tables, so every "
                  "ratio is 1: all sizes from 1 MiB reach the full bandwidth",
                  RatioTables::kSimaiFolder));
  return std::nullopt;
}

/// SimAI's bubble is that of a stage cut into as many chunks as it has layers. A stage that is not
/// cut waits that many times as long.
std::string DescribeSchedule(const SimaiWorkload& workload, const LayerTable& table) {
  if (workload.pp == 1 || workload.vpp == 1) return "";
  const double bubble =
      std::min<double>(static_cast<double>(table.bubble) * workload.vpp, kClockRange);
  const auto plainBubble = static_cast<Picoseconds>(bubble);
  return fmt::format(
      "The bubble assumes an interleaved schedule with {} chunks a stage, as SimAI does.\n"
      "Under 1F1B, the default of 'railyard run', it would be {} and the iteration {}.\n",
      workload.vpp, FormatDuration(plainBubble),
      FormatDuration(table.total - table.bubble + plainBubble));
}

}  // namespace

void DeclareEstimateFlags(CommandLine& line) {
  DeclareWorkloadFlag(line);
  line.Add({{"-busbw", "--bus-bandwidth"}, "FILE", "a busbw.yaml, in GiB/s"});
  DeclareServerFlags(line);
  line.Add({{"--ratio-tables"}, "DIR", "the folder of SimAI's three *_ratio.csv files"});
  BusbwMeasurement::DeclareFlags(line);
  for (const std::string group : {"dp", "tp", "ep", "pp"}) {
    line.Add({{"-" + group + "_o", "--" + group + "-overlap-ratio", "--" + group + "_overlap"},
              "SHARE",
              fmt::format("how much {} communication is hidden, from 0 to 1 (default {})",
                          ToUpper(group), group == "pp" ? 1 : 0)});
  }
}

AnalyticalEstimate EstimateFromFlags(
    const CommandLine& line, Log& log,
    const std::function<void(const AnalyticalEstimate&)>& beforeMeasuring) {
  const std::filesystem::path workloadPath = ReadWorkloadFlag(line);
  const ServerFlags flags = ReadServerFlags(line);
  const Overlaps overlaps = ReadOverlaps(line);
  CheckSourceOfBandwidths(line, flags, log);
  TextReader reader(workloadPath);
  const SimaiWorkload workload = ReadSimaiWorkload(reader, log);
  const auto measurement = line.Has("-n") ? std::make_unique<BusbwMeasurement>(line, log) : nullptr;
  const Parallelism parallelism =
      ParallelismOf(workload, MachineOf(line, flags, workload, measurement.get()), log);

  AnalyticalEstimate estimate;
  estimate.isLaterForm = !measurement && !line.Has("-busbw");
  estimate.derivedName = DeriveResultName(
      workload, parallelism, overlaps.dp,
      estimate.isLaterForm ? std::optional(flags.server.nicGibPerSecond) : std::nullopt);
  std::unique_ptr<CollectiveCost> cost;
  if (measurement) {
    if (beforeMeasuring) beforeMeasuring(estimate);
    cost = std::make_unique<BusbwCost>(
        estimate.measured.emplace(measurement->Run(workload, parallelism)), parallelism, log);
    estimate.settings = measurement->EffectiveSettings();
  } else if (line.Has("-busbw")) {
    cost =
        std::make_unique<BusbwCost>(ReadBusBandwidths(line.Text("-busbw"), log), parallelism, log);
  } else {
    cost = std::make_unique<HardwareCost>(flags.server, parallelism, LoadRatioTables(line, log));
  }
  estimate.table = EstimateIteration(workload, parallelism, *cost, overlaps, log);
  estimate.job = SummariseEstimate(estimate.table, parallelism.gpus);
  estimate.scheduleNote = DescribeSchedule(workload, estimate.table);
  return estimate;
}

}  // namespace railyard
