#include "cli/nccl-tests-simulation.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "astra/backends/ns3/ns3-network.h"
#include "astra/simulation/settings/job-settings.h"
#include "astra/simulation/settings/ns3-settings.h"
#include "astra/system/bench-times.h"
#include "astra/system/graph-job.h"
#include "astra/topology/fabric-builder.h"
#include "astra/topology/fabric-plan.h"
#include "cli/shell/interrupt.h"
#include "cli/simulation-settings.h"

namespace railyard {
namespace {

BenchSpec BenchSpecOf(const MeasuredSweep& sweep) {
  const std::span<const BenchCollective> known = BenchCollectives();
  const auto collective = std::find_if(known.begin(), known.end(), [&](const BenchCollective& one) {
    return one.name == NameOf(sweep.kind);
  });
  return {.ranks = sweep.ranks,
          .collectives = {*collective},
          .dataTypes = {{"int8", 1}},
          .sizes = sweep.sizes,
          .repeats = BenchRepeats::OfNcclTests(sweep.iterations.value_or(kNcclTestsIterations))};
}

}  // namespace

ns3::FabricTopology TopologyOf(const PlainCluster& cluster, const Location& where) {
  const std::uint32_t domains = cluster.gpus / cluster.gpusInADomain;
  // Advice on a spec that the user did not write would not help.
  Log advice;
  return BuildFabric(
      {.shape = FabricShape::RailOptimised,
       .gpus = cluster.gpus,
       .gpuType = cluster.gpuType,
       .gpusPerServer = cluster.gpusInADomain,
       .nvlinkRateBps = static_cast<std::uint64_t>(std::llround(cluster.nvlinkGbps * 1e9)),
       .nicsPerServer = cluster.nicsInADomain,
       .nicRateBps = cluster.nicBps,
       .planes = cluster.portsOfANic,
       .tiers = 2,
       .radix = {kMostRadix, kMostRadix, kMostRadix},
       .nicsPerTor = domains,
       .spines = domains,
       .where = where},
      advice);
}

void SetHardwareConstants(const HardwareProfile& profile, Settings& settings) {
  for (const HardwareConstant& constant : HardwareConstants()) {
    settings.Set(constant.key, fmt::format("{}", profile.*constant.value),
                 Settings::Origin::CommandLine);
  }
}

double SecondsToSimulate(std::uint64_t bytes, std::uint32_t ranks, bool spansServers) {
  // NVLink's packets travel in bursts, which cost less.
  const double secondsOfAByte = spansServers ? 100e-12 : 30e-12;
  return static_cast<double>(bytes) * ranks * secondsOfAByte;
}

std::vector<BenchRecord> SimulateNcclTests(const MeasuredSweep& sweep,
                                           const ns3::FabricTopology& topology, Settings settings,
                                           Log& log, SpeedUps speedUps) {
  Ns3Network network(
      topology, ReadNs3Options(settings, topology, SimulationOptions().seed, speedUps, log), log);
  if (network.GetCluster().ranks < sweep.ranks) {
    throw InputError(sweep.where,
                     fmt::format("the run has {} ranks, expected at most the topology's {} GPUs",
                                 sweep.ranks, network.GetCluster().ranks));
  }
  const BenchGraph bench = BuildBenchGraph(BenchSpecOf(sweep), log);
  JobOptions options = ReadJobOptions(settings, network.GetCluster(), log);
  options.timeEveryRank = true;
  const GraphJob job(bench.graph, network.GetCluster(), options, log);
  settings.WarnOfUnused(log);
  network.Observe(
      {.heartbeat = [](std::uint64_t /*bytesDelivered*/) { return !WasInterrupted(); }});
  const GraphResult result = job.Run(network);
  if (WasInterrupted()) return {};
  if (!result.record.complete) {
    throw InputError(sweep.where, "the run cannot be simulated: " + result.record.obstacles.at(0));
  }
  std::vector<BenchRecord> records = TabulateBench(bench, result);
  if (records.size() != sweep.sizes.size()) {
    throw InputError(sweep.where, "a size is less than a byte for each rank, expected more");
  }
  return records;
}

}  // namespace railyard
