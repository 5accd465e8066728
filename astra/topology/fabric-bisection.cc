#include "astra/topology/fabric-bisection.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>

namespace railyard {
namespace {

using FlowTraits = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>;

/// In whole bit/s, which a long double holds exactly for any fabric.
struct FlowArc {
  long double capacity = 0;
  long double residual = 0;
  FlowTraits::edge_descriptor reverse;
};

using FlowGraph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, FlowArc>;

void AddFlowArc(FlowGraph& graph, std::size_t from, std::size_t to, long double capacity) {
  const auto forth = boost::add_edge(from, to, {capacity}, graph).first;
  graph[forth].reverse = boost::add_edge(to, from, {0, 0, forth}, graph).first;
}

}  // namespace

double MaxFlowFromFirstGpusBps(const ns3::FabricTopology& topology, std::uint64_t gpus) {
  // The GPUs of each side become one vertex, and parallel links one arc.
  constexpr std::size_t kSource = 0;
  constexpr std::size_t kSink = 1;
  std::vector<std::size_t> vertices;
  std::size_t vertexCount = 2;
  std::uint64_t gpusSeen = 0;
  for (const ns3::FabricNodeKind node : topology.nodes) {
    if (node == ns3::FabricNodeKind::Host) {
      vertices.push_back(gpusSeen++ < gpus ? kSource : kSink);
    } else {
      vertices.push_back(vertexCount++);
    }
  }
  std::map<std::pair<std::size_t, std::size_t>, long double> capacities;
  for (const ns3::FabricLink& link : topology.links) {
    if (vertices[link.a] == vertices[link.b]) continue;
    capacities[std::minmax(vertices[link.a], vertices[link.b])] += link.rateBps;
  }
  FlowGraph graph(vertexCount);
  for (const auto& [ends, capacity] : capacities) {
    AddFlowArc(graph, ends.first, ends.second, capacity);
    AddFlowArc(graph, ends.second, ends.first, capacity);
  }
  return static_cast<double>(boost::push_relabel_max_flow(
      graph, kSource, kSink, boost::get(&FlowArc::capacity, graph),
      boost::get(&FlowArc::residual, graph), boost::get(&FlowArc::reverse, graph),
      boost::get(boost::vertex_index, graph)));
}

}  // namespace railyard
