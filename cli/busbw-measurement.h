#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "ns3/fabric-topology.h"

#include "astra/system/network-api.h"
#include "cli/shell/command-line.h"
#include "cli/simulation-options.h"
#include "common/settings.h"
#include "formats/simai/bus-bandwidths.h"
#include "formats/simai/busbw-probes.h"

namespace railyard {

/// The analytical mode's -n: bus bandwidths from packet-level runs on a topology.
class BusbwMeasurement {
 public:
  static void DeclareFlags(CommandLine& line);
  /// For a command line without -n.
  static void WarnOfFlags(const CommandLine& line, Log& log);

  /// Reads the settings and the topology.
  BusbwMeasurement(const CommandLine& line, Log& log);

  const Cluster& GetCluster() const { return m_cluster; }
  /// Measures each entry that the workload uses, on a network that is otherwise idle.
  BusBandwidths Run(const SimaiWorkload& workload, const Parallelism& parallelism);
  std::map<std::string, std::string> EffectiveSettings() const { return m_settings.Effective(); }

 private:
  float MeasureGibPerSecond(const BusbwProbe& probe);

  Log& m_log;
  SimulationOptions m_options;
  Settings m_settings;
  ns3::FabricTopology m_topology;
  Cluster m_cluster;
  std::uint64_t m_mostBytes = std::uint64_t{256} << 20U;
};

}  // namespace railyard
