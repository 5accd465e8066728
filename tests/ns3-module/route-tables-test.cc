#include <algorithm>

#include <gmock/gmock.h>

#include "ns3-module/model/core/routing.h"
#include "random-fabric.h"

namespace railyard::testing {
namespace {

using ns3::fabric::Graph;
using ns3::fabric::NodeId;
using ns3::fabric::PortId;
using ns3::fabric::Routing;

/// Gives some switches a twin, on which a new host and sometimes an old one hang.
ns3::FabricTopology WithTwins(Dice& dice, ns3::FabricTopology topology) {
  for (const std::uint32_t original : topology.NodesOfKind(ns3::FabricNodeKind::Switch)) {
    if (dice.OneIn(3)) continue;
    const std::uint32_t twin = topology.AddNode(ns3::FabricNodeKind::Switch);
    for (const ns3::FabricLink& link : std::vector(topology.links)) {
      const std::uint32_t other = link.a + link.b - original;
      if ((link.a != original && link.b != original)) continue;
      if (topology.nodes[other] != ns3::FabricNodeKind::Host || dice.OneIn(3)) {
        Join(topology, twin, other);
      }
    }
    Join(topology, twin, topology.AddNode(ns3::FabricNodeKind::Host));
  }
  return topology;
}

/// By a search from the destination alone, with no tables.
std::vector<PortId> NextPortsByPlainSearch(const Graph& graph, NodeId at, NodeId destination) {
  std::vector<std::uint32_t> distances(graph.NodeCount(), Routing::kUnreachable);
  distances[destination] = 0;
  std::vector<NodeId> reached{destination};
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (PortId port = graph.FirstPort(reached[i]); port < graph.EndPort(reached[i]); ++port) {
      const NodeId next = graph.NeighbourOf(port);
      if (distances[next] != Routing::kUnreachable) continue;
      distances[next] = distances[reached[i]] + 1;
      if (!graph.IsHost(next)) reached.push_back(next);
    }
  }
  std::vector<PortId> ports;
  std::vector<PortId> toNvSwitches;
  for (PortId port = graph.FirstPort(at); port < graph.EndPort(at); ++port) {
    const NodeId next = graph.NeighbourOf(port);
    if (distances[next] >= distances[at] || (graph.IsHost(next) && next != destination)) continue;
    ports.push_back(port);
    if (graph.KindOf(next) == ns3::FabricNodeKind::NvSwitch) toNvSwitches.push_back(port);
  }
  return toNvSwitches.empty() ? ports : toNvSwitches;
}

TEST(RouteTables, SharedAmongTwinsGiveWhatAPlainSearchGives) {
  for (std::uint64_t seed = 1; seed <= 150; ++seed) {
    Dice dice(seed);
    const ns3::FabricTopology topology = WithTwins(dice, RandomTopology(dice));
    Graph graph(topology);
    if (dice.OneIn(2)) graph.Apply({dice.Below(topology.links.size()), false});
    Routing routing(graph);
    for (const NodeId destination : topology.NodesOfKind(ns3::FabricNodeKind::Host)) {
      for (NodeId at = 0; at < graph.NodeCount(); ++at) {
        if (at == destination) continue;
        const auto ports = routing.NextPorts(at, destination);
        ASSERT_EQ(std::vector(ports.begin(), ports.end()),
                  NextPortsByPlainSearch(graph, at, destination))
            << "seed " << seed << ", from " << at << " to " << destination;
      }
    }
  }
}

TEST(RouteTables, GrowWithTheSwitchesAndNotWithTheirSquare) {
  const Graph graph(LeafSpine(200, 2, 4));
  Routing routing(graph);
  for (NodeId destination = 1; destination < 400; ++destination) {
    EXPECT_EQ(routing.Hops(0, destination), destination == 1 ? 2U : 4U);
  }
  EXPECT_EQ(routing.TableEntries(), 204U);
}

TEST(RouteTables, OneUnlikeTorAmongManySetsTheLongestRtt) {
  for (std::size_t slow = 0; slow < 18; ++slow) {
    ns3::FabricTopology topology = LeafSpine(6, 2, 1);
    topology.links.at(slow).delayPs += kMicrosecond;
    FabricHarness run;
    run.Install(topology);
    EXPECT_EQ(run.fabric->GetLongestRtt().GetNanoSeconds(), 4 * 2080 + 2000) << "link " << slow;
  }
}

TEST(RouteTables, AreRebuiltOnceForAllTheChangesOfAnInstant) {
  FabricHarness run;
  run.Install(LeafSpine(2, 1, 3));
  std::vector<Picoseconds> times;
  run.On<>("Rerouted", [&] { times.push_back(FabricHarness::Now()); });
  for (const Picoseconds time : {10, 20}) {
    FabricHarness::After(time, [&] { run.fabric->SetNodeUp(4, false); });
    FabricHarness::After(time, [&] { run.fabric->SetNodeUp(5, false); });
  }
  FabricHarness::After(30, [&] { run.fabric->SetNodeUp(5, true); });
  FabricHarness::Run();
  EXPECT_THAT(times, ::testing::ElementsAre(10, 30));
}

}  // namespace
}  // namespace railyard::testing
