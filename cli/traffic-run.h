#pragma once

#include <string>

#include "astra/backends/ns3/flow-player.h"
#include "cli/result-folder.h"
#include "formats/results/flow-results.h"

namespace railyard {

/// Flows on a network, with their flows.csv and slowdown.csv.
class TrafficRun {
 public:
  TrafficRun(Ns3Network& network, const FlowStream& flows, ResultFolder& folder);

  FlowPlayer& Player() { return m_player; }
  /// After the run: notes the flows in `job`, and gives the table of their slowdowns.
  std::string Conclude(JobRecord& job);

 private:
  FlowResults m_results;
  OutputFile& m_slowdownCsv;
  FlowPlayer m_player;
};

}  // namespace railyard
