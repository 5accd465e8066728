#include "tools/calibrate/calibration.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "astra/simulation/platform.h"
#include "astra/simulation/scenario-settings.h"
#include "astra/simulation/settings/hardware-settings.h"
#include "common/activity.h"
#include "common/words.h"
#include "tools/calibrate/nccl-tests-simulation.h"

namespace railyard {

Calibration::Calibration(CalibrationRequest request, Log& log)
    : m_request(std::move(request)), m_log(log) {
  std::vector<LoggedRun> runs;
  for (const std::string& path : m_request.logs) {
    for (LoggedRun& run : ReadNcclTestsLog(path, log)) runs.push_back(std::move(run));
  }
  m_sweeps = ChooseSweeps(runs, m_request.hints, log);

  Scenario& scenario = m_request.scenario;
  scenario.traffic = BenchTraffic();
  Settings settings = LoadSettings(scenario, log);
  if (!scenario.fabric.empty() || settings.GivenByUser(kTopologyFileKey)) {
    if (m_request.nicBps || m_request.portsOfANic || m_request.nvlinkDomain) {
      throw InputError(
          "--nic-rate, --nic-ports and --nvlink-domain describe a topology, expected them or -n");
    }
    m_topology = LoadTopology(scenario, settings, log);
  }

  std::string gpu = ProfileNameOf(runs, !settings.GivenByUser(kHardwareKey));
  if (gpu.empty() && m_topology) gpu = m_topology->gpuType;
  if (gpu.empty() && !settings.GivenByUser(kHardwareKey)) {
    throw InputError("the logs do not name their GPU, expected --hardware NAME");
  }
  m_start = ChooseHardwareProfile(settings, gpu, log);
  m_isRack = ToLower(gpu.empty() ? m_start.name : gpu).starts_with("gb");
  for (const HardwareConstant& constant : HardwareConstants()) {
    if (settings.GivenByUser(constant.key)) m_held.insert(constant.key);
  }
}

ProfileFit Calibration::Fit() const {
  // One for each constant, and then a few rounds of those that the runs determine.
  constexpr std::uint64_t kUsualTrials = 35;
  Activity::Seconds expected{0};
  for (const MeasuredSweep& sweep : m_sweeps) {
    for (const std::uint64_t bytes : sweep.sizes) {
      expected += kUsualTrials * Activity::Seconds(SecondsToSimulate(
                                     bytes, sweep.ranks, sweep.ranksPerHost < sweep.ranks));
    }
  }
  m_log.Estimate(expected, [] { return "faster: a lower --max-bytes, or fewer logs"; });
  Activity activity("fitting", expected);
  std::uint64_t done = 0;
  ProfileFit fit = FitProfile(
      m_start, m_held, m_sweeps, [&](const MeasuredSweep& sweep, const HardwareProfile& profile) {
        activity.SetDone(done, std::max(kUsualTrials * m_sweeps.size(), done + 1));
        ++done;
        return MeanTimesUs(sweep, profile);
      });
  if (!fit.atBound.empty()) {
    m_log.Warn(
        "a constant ended at its bound; the topology, the NIC rate or NCCL's variables may "
        "differ from those of the runs");
  }
  return fit;
}

ns3::FabricTopology Calibration::PlainTopologyFor(const MeasuredSweep& sweep) const {
  constexpr std::uint32_t kRackGpus = 72;
  constexpr std::uint32_t kServerGpus = 8;
  const std::uint32_t ofHost = sweep.ranksPerHost > 0 ? sweep.ranksPerHost : kServerGpus;
  const std::uint32_t domain =
      std::min(m_request.nvlinkDomain.value_or(m_isRack ? kRackGpus : ofHost), sweep.ranks);
  if (sweep.ranks % domain != 0) {
    throw InputError(sweep.where, fmt::format("{} ranks do not fill NVLink domains of {}; expected "
                                              "--nvlink-domain or -n",
                                              sweep.ranks, domain));
  }
  if (domain < sweep.ranks && !m_request.nicBps) {
    m_log.Warn(
        "nccl-tests does not print the network's rate, so each GPU is given a 400 Gbit/s NIC; "
        "--nic-rate or -n says otherwise");
  }
  return TopologyOf(
      {sweep.ranks, domain, m_start.name, m_start.nvlinkGbps,
       m_request.nicBps.value_or(PlainCluster::kUsualNicBps), m_request.portsOfANic.value_or(1)},
      sweep.where);
}

/// The sweep's variables yield to the user's settings, and those to `profile`.
std::vector<double> Calibration::MeanTimesUs(const MeasuredSweep& sweep,
                                             const HardwareProfile& profile) const {
  Scenario scenario = m_request.scenario;
  // A log shows many variables that mean nothing here.
  for (const auto& [name, value] : sweep.variables) {
    if (!value.starts_with('$')) scenario.optionalSettings.emplace_back(name, value);
  }
  scenario.origins[kOptionalSettings] = {sweep.where};
  SetHardwareConstants(profile, scenario);
  const ns3::FabricTopology topology = m_topology ? *m_topology : PlainTopologyFor(sweep);
  std::vector<double> timesUs;
  for (const BenchRecord& record : SimulateNcclTests(sweep, topology, scenario, m_log, {})) {
    timesUs.push_back(record.MeanTimeUs());
  }
  return timesUs;
}

}  // namespace railyard
