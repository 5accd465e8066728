#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ns3/fabric-topology.h"

#include "astra/simulation/scenario.h"
#include "common/log.h"
#include "tools/calibrate/profile-fit.h"

namespace railyard {

struct CalibrationRequest {
  /// The output of nccl-tests.
  std::vector<std::string> logs;
  SweepHints hints;
  /// The fabric, if there is one, and the settings and hardware to start from.
  Scenario scenario;
  // These describe a plain cluster, in place of a fabric.
  std::optional<std::uint64_t> nicBps;
  std::optional<std::uint32_t> portsOfANic;
  std::optional<std::uint32_t> nvlinkDomain;
};

/// The fit of a hardware profile to logged runs.
class Calibration {
 public:
  /// Reads every input, and simulates nothing.
  Calibration(CalibrationRequest request, Log& log);

  const std::vector<MeasuredSweep>& Sweeps() const { return m_sweeps; }
  const HardwareProfile& Start() const { return m_start; }
  ProfileFit Fit() const;

 private:
  ns3::FabricTopology PlainTopologyFor(const MeasuredSweep& sweep) const;
  std::vector<double> MeanTimesUs(const MeasuredSweep& sweep, const HardwareProfile& profile) const;

  CalibrationRequest m_request;
  Log& m_log;
  std::vector<MeasuredSweep> m_sweeps;
  std::shared_ptr<const ns3::FabricTopology> m_topology;
  HardwareProfile m_start;
  /// The constants that the user gives.
  std::set<std::string_view> m_held;
  /// The GPUs of a rack share NVLink across its hosts.
  bool m_isRack = false;
};

}  // namespace railyard
