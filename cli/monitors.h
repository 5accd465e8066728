#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>

#include "astra/backends/ns3/ns3-network.h"
#include "cli/monitor-plan.h"
#include "cli/result-folder.h"
#include "formats/monitors/queue-histogram.h"

namespace railyard {

/// The monitors and packet traces of one run, with their files.
class Monitors {
 public:
  /// Reads the keys and checks them against the network. Writes nothing.
  Monitors(const SimulationOptions& options, Settings& settings, Ns3Network& network, Log& log);

  void Start(ResultFolder& folder);
  void Finish(const JobRecord& job, Log& log);

 private:
  void StartSeries(const MonitorPlan::Series& series, ResultFolder& folder);
  CappedFile& Capped(OutputFile& file);

  std::unique_ptr<Probe> m_probe;
  MonitorPlan m_plan;
  std::list<CappedFile> m_files;
  std::optional<QueueHistogram> m_histogram;
};

}  // namespace railyard
