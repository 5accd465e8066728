#pragma once

#include <cstdint>
#include <vector>

#include "ns3/fabric-topology.h"

#include "astra/workload/flows/flow-stream.h"
#include "astra/workload/graph/task-graph.h"
#include "common/error.h"
#include "common/log.h"

namespace railyard {

/// Which GPUs of a topology can reach each other, before any fault.
class Reachability {
 public:
  /// Without a topology, all can.
  Reachability() = default;
  Reachability(const ns3::FabricTopology& topology, Location file);

  /// Throws InputError if a group that runs a collective has GPUs with no path between them.
  void Require(const TaskGraph& graph) const;
  /// Gives the hosts, which are the topology's GPUs in order, their parts.
  std::vector<FlowHost> WithParts(std::vector<FlowHost> hosts) const;
  /// Warns if any two GPUs have no path between them.
  void WarnIfSplit(Log& log) const;

 private:
  Location m_file;
  /// Empty if all are in one.
  std::vector<std::uint32_t> m_partOfGpu;
};

}  // namespace railyard
