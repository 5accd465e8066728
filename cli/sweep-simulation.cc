#include "cli/sweep-simulation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "ns3/fabric-topology-generator.h"

#include "astra/backends/ns3/ns3-network.h"
#include "astra/system/bench-times.h"
#include "astra/system/graph-job.h"
#include "cli/simulation-settings.h"

namespace railyard {
namespace {

/// A log shows many variables that mean nothing here, and those are passed over.
void ApplyLoggedVariables(const MeasuredSweep& sweep, Settings& settings) {
  for (const Settings::Key& key : settings.DeclaredKeys()) {
    const auto logged = sweep.variables.find(key.name);
    if (logged == sweep.variables.end() || logged->second.starts_with('$')) continue;
    settings.Set(key.name, logged->second, Settings::Origin::Environment, sweep.where);
    // Reading it keeps it out of the warning about the user's own idle keys.
    settings.Text(key.name);
  }
}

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

ns3::FabricTopology PlainTopology(std::uint32_t gpus, std::uint32_t domain,
                                  const HardwareProfile& profile, std::uint64_t nicBps) {
  const std::uint32_t domains = gpus / domain;
  return ns3::GenerateFabricTopology(
      {.gpus = gpus,
       .gpusPerServer = domain,
       .railOptimised = true,
       .nicsPerTor = domains,
       .spines = domains,
       .torsPerSpine = domain,
       .nvlinkRateBps = static_cast<std::uint64_t>(std::llround(profile.nvlinkGbps * 1e9)),
       .nicRateBps = nicBps,
       .uplinkRateBps = nicBps});
}

std::vector<double> SimulateSweep(const MeasuredSweep& sweep, const ns3::FabricTopology& topology,
                                  const HardwareProfile& profile, Settings settings, Log& log) {
  ApplyLoggedVariables(sweep, settings);
  for (const HardwareConstant& constant : HardwareConstants()) {
    settings.Set(constant.key, fmt::format("{}", profile.*constant.value),
                 Settings::Origin::CommandLine);
  }
  PresetHardware(topology, settings, log);
  Ns3Network network(topology, settings, SimulationOptions().seed, log);
  if (network.GetCluster().ranks < sweep.ranks) {
    throw InputError(sweep.where,
                     fmt::format("the run has {} ranks, expected at most the topology's {} GPUs",
                                 sweep.ranks, network.GetCluster().ranks));
  }
  const BenchGraph bench = BuildBenchGraph(BenchSpecOf(sweep), log);
  const GraphJob job(bench.graph, network.GetCluster(), {.timeEveryRank = true}, settings, log);
  settings.WarnOfUnused(log);
  const GraphResult result = job.Run(network);
  if (!result.record.complete) {
    throw InputError(sweep.where, "the run cannot be simulated: " + result.record.obstacles.at(0));
  }
  std::vector<double> timesUs;
  for (const BenchRecord& record : TabulateBench(bench, result)) {
    timesUs.push_back(std::reduce(record.timesUs.begin(), record.timesUs.end()) /
                      static_cast<double>(record.timesUs.size()));
  }
  if (timesUs.size() != sweep.sizes.size()) {
    throw InputError(sweep.where, "a size is less than a byte for each rank, expected more");
  }
  return timesUs;
}

}  // namespace railyard
