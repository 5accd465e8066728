#pragma once

#include <optional>

#include "cli/shell/command-line.h"
#include "cli/simulation.h"
#include "cli/traffic-run.h"

namespace railyard {

/// Flows that share the network with a job for as long as it runs. Without a flag that asks for
/// any, this does nothing.
class Background {
 public:
  static void DeclareFlags(CommandLine& line);

  /// Reads the flows. Writes nothing. The job will take at least `jobTime`.
  Background(const CommandLine& line, Simulation& simulation, Picoseconds jobTime);

  /// Call it just before the job runs.
  void Start(ResultFolder& folder);
  /// Notes the flows in the job's record.
  void Conclude(JobRecord& job);
  bool HasFlows() const { return static_cast<bool>(m_flows); }
  /// What the flows do within the job's time, if there are any.
  const std::optional<Work>& GetWork() const { return m_work; }

 private:
  Simulation& m_simulation;
  FlowStream m_flows;
  std::optional<Work> m_work;
  std::optional<TrafficRun> m_run;
};

}  // namespace railyard
