#include "astra/simulation/traffic/placements.h"

#include <algorithm>
#include <map>

#include "astra/system/wiring.h"

namespace railyard {
namespace {

ClusterShape ShapeOfCluster(Platform& platform) {
  const Cluster& cluster = platform.Network().GetCluster();
  ClusterShape shape{cluster.ranks, cluster.gpusPerServer};
  // Under mpirun the ranks are processes, whatever the topology.
  if (!platform.Topology() || cluster.ownRank) return shape;
  const Wiring wiring = WiringOf(*platform.Topology());
  shape.leafOfGpu.assign(cluster.ranks, wiring.nodes);
  for (const ns3::FabricLink& link : wiring.links) {
    if (!wiring.IsRank(link.a) || link.b < wiring.endpoints) continue;
    shape.leafOfGpu[link.a] = std::min(shape.leafOfGpu[link.a], link.b);
  }
  return shape;
}

}  // namespace

std::vector<std::shared_ptr<const Placement>> ReadPlacements(const std::vector<std::string>& names,
                                                             std::size_t jobs, Platform& platform) {
  std::vector placements(jobs, std::make_shared<const Placement>());
  // A topology with no GPU is for the job to refuse.
  if (names.empty() || platform.Network().GetCluster().ranks == 0) return placements;
  const Scenario& scenario = platform.GetScenario();
  const ClusterShape shape = ShapeOfCluster(platform);
  std::map<std::string, std::shared_ptr<const Placement>> byName;
  for (std::size_t job = 0; job < jobs; ++job) {
    const std::size_t index = job % names.size();
    std::shared_ptr<const Placement>& known = byName[names[index]];
    if (!known) {
      const Fields name({names[index]}, scenario.Where("--placement", index));
      known = std::make_shared<const Placement>(ReadPlacement(name, shape, scenario.seed));
    }
    placements[job] = known;
  }
  return placements;
}

}  // namespace railyard
