#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "astra/simulation/result.h"
#include "common/flags.h"
#include "formats/simai/bus-bandwidths.h"
#include "formats/simai/busbw-probes.h"

namespace railyard {

/// The analytical mode's -n: bus bandwidths from packet-level runs on a topology.
class BusbwMeasurement {
 public:
  static void DeclareFlags(Flags& flags);
  /// For flags without -n.
  static void WarnOfFlags(const Flags& flags, Log& log);

  /// Reads the settings and the topology.
  BusbwMeasurement(const Flags& flags, const Assignments& environment, Log& log);

  const Cluster& GetCluster() const { return m_outline.cluster; }
  /// Measures each entry that the workload uses, on a network that is otherwise idle.
  BusBandwidths Run(const SimaiWorkload& workload, const Parallelism& parallelism);
  const std::map<std::string, std::string>& EffectiveSettings() const { return m_outline.settings; }
  const Assignments& OwnSettings() const { return m_outline.scenario.settings; }

 private:
  float MeasureGibPerSecond(const BusbwProbe& probe);

  Log& m_log;
  Outline m_outline;
  std::uint64_t m_mostBytes = std::uint64_t{256} << 20U;
};

}  // namespace railyard
