#include "cli/nccl-tests-simulation.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "ns3/fabric-topology-generator.h"

#include "astra/backends/ns3/ns3-network.h"
#include "astra/system/bench-times.h"
#include "astra/system/collective-model.h"
#include "astra/system/graph-job.h"
#include "cli/interrupt.h"
#include "cli/simulation-settings.h"

namespace railyard {
namespace {

BenchSpec BenchSpecOf(const MeasuredSweep& sweep) {
  const std::span<const BenchCollective> known = BenchCollectives();
  const auto collective = std::find_if(known.begin(), known.end(), [&](const BenchCollective& one) {
    return one.kind == sweep.kind;
  });
  return {.ranks = sweep.ranks,
          .collectives = {*collective},
          .dataTypes = {{"int8", 1}},
          .sizes = sweep.sizes};
}

}  // namespace

ns3::FabricTopology TopologyOf(const PlainCluster& cluster) {
  const std::uint32_t domains = cluster.gpus / cluster.gpusInADomain;
  return ns3::GenerateFabricTopology(
      {.gpus = cluster.gpus,
       .gpusPerServer = cluster.gpusInADomain,
       .gpuType = cluster.gpuType,
       .railOptimised = true,
       .nicsPerTor = domains,
       .spines = domains,
       .torsPerSpine = cluster.gpusInADomain,
       .nvlinkRateBps = static_cast<std::uint64_t>(std::llround(cluster.nvlinkGbps * 1e9)),
       .nicRateBps = cluster.nicBps,
       .uplinkRateBps = cluster.nicBps});
}

std::vector<BenchRecord> SimulateNcclTests(const MeasuredSweep& sweep,
                                           const ns3::FabricTopology& topology, Settings settings,
                                           Log& log) {
  PresetHardware(topology, settings, log);
  Ns3Network network(topology, settings, SimulationOptions().seed, log);
  if (network.GetCluster().ranks < sweep.ranks) {
    throw InputError(sweep.where,
                     fmt::format("the run has {} ranks, expected at most the topology's {} GPUs",
                                 sweep.ranks, network.GetCluster().ranks));
  }
  WarnOfNvlinkRate(network.GetCluster(), settings, log);
  const BenchGraph bench = BuildBenchGraph(BenchSpecOf(sweep), log);
  const GraphJob job(bench.graph, network.GetCluster(), {.timeEveryRank = true}, settings, log);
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
