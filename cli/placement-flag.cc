#include "cli/placement-flag.h"

#include <algorithm>
#include <map>
#include <string>

#include <fmt/core.h>

#include "astra/backends/ns3/topology-wiring.h"

namespace railyard {
namespace {

Floor FloorOf(Simulation& simulation) {
  const Cluster& cluster = simulation.Network().GetCluster();
  Floor floor{cluster.ranks, cluster.gpusPerServer};
  // Under mpirun the ranks are processes, whatever the topology.
  if (!simulation.Topology() || cluster.ownRank) return floor;
  const Wiring wiring = WiringOf(*simulation.Topology());
  floor.leafOfGpu.assign(cluster.ranks, wiring.nodes);
  for (const Wiring::Link& link : wiring.links) {
    if (!wiring.IsRank(link.a) || link.b < wiring.endpoints) continue;
    floor.leafOfGpu[link.a] = std::min(floor.leafOfGpu[link.a], link.b);
  }
  return floor;
}

}  // namespace

void DeclarePlacementFlag(CommandLine& line) {
  line.AddRepeatable({{"--placement"},
                      "NAME|FILE",
                      fmt::format("the ranks' GPUs: {} (default packed)", DescribePlacements())});
}

std::optional<Fields> ValueForJob(const CommandLine& line, std::string_view flag, std::size_t job,
                                  std::size_t jobs) {
  const std::vector<Fields>& values = line.Values(flag);
  if (values.size() <= 1) return line.Value(flag);
  if (values.size() != jobs) {
    line.Fail(fmt::format("{} is given {} times for {} job{}, expected it once or once for each",
                          flag, values.size(), jobs, jobs == 1 ? "" : "s"));
  }
  return values[job];
}

std::vector<std::shared_ptr<const Placement>> ReadPlacementFlags(const CommandLine& line,
                                                                 Simulation& simulation,
                                                                 std::size_t jobs) {
  std::vector placements(jobs, std::make_shared<const Placement>());
  // A topology with no GPU is for the job to refuse.
  if (!line.Has("--placement") || simulation.Network().GetCluster().ranks == 0) return placements;
  const Floor floor = FloorOf(simulation);
  std::map<std::string, std::shared_ptr<const Placement>> byName;
  for (std::size_t job = 0; job < jobs; ++job) {
    const Fields name = *ValueForJob(line, "--placement", job, jobs);
    std::shared_ptr<const Placement>& known = byName[std::string(name.Peek())];
    if (!known)
      known = std::make_shared<const Placement>(ReadPlacement(name, floor, simulation.Seed()));
    placements[job] = known;
  }
  return placements;
}

Placement ReadPlacementFlag(const CommandLine& line, Simulation& simulation) {
  return *ReadPlacementFlags(line, simulation, 1).front();
}

}  // namespace railyard
