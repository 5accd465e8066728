#include <algorithm>
#include <iostream>

#include <fmt/core.h>

#include "ns3/fabric-topology-file.h"

#include "astra/simulation/platform.h"
#include "astra/simulation/scenario-flags.h"
#include "astra/simulation/scenario-settings.h"
#include "astra/simulation/settings/hardware-settings.h"
#include "cli/shell/command.h"
#include "cli/shell/console.h"
#include "cli/shell/progress-reporter.h"
#include "common/activity.h"
#include "common/flag-values.h"
#include "common/output-file.h"
#include "common/words.h"
#include "formats/results/saved-file.h"
#include "tools/calibrate/nccl-tests-simulation.h"
#include "tools/calibrate/profile-fit.h"

namespace railyard {
namespace {

void DeclareCalibrateFlags(CommandLine& line) {
  line.AcceptOperands();
  line.Add({{"-o", "--output"}, "PROFILE", "where to write the profile, for --hardware"});
  line.Add({{"--hardware"}, "NAME", "the profile to start from (default: that of the logs' GPU)"});
  line.Add({{"-n", "--topology"}, "FILE", "the cluster (default: non-blocking, rail-optimised)"});
  line.Add({{"--nic-rate"}, "RATE", "without -n: each GPU's NIC (default 400Gbps)"});
  line.Add({{"--nic-ports"}, "N", "without -n: the ports that share that rate (default 1)"});
  line.Add({{"--nvlink-domain"}, "N", "without -n: GPUs on one NVSwitch (default: a host's)"});
  line.AddRepeatable({{"-c", "--conf"}, "FILE", "a conf file"});
  line.AddRepeatable(
      {{"--set"}, "KEY=VALUE", "sets a conf key or an NCCL variable, or holds a constant"});
  line.Add({{"--collective"}, "NAME", "of runs whose output does not name it"});
  line.Add({{"--ranks"}, "N", "of runs whose output lists no devices"});
  line.Add(
      {{"--max-bytes"}, "SIZE", "the largest size to fit (default: what keeps the fit quick)"});
}

std::vector<LoggedRun> ReadLoggedRuns(const CommandLine& line, Log& log) {
  if (line.Operands().empty()) line.Fail("no log is given, expected the output of nccl-tests");
  std::vector<LoggedRun> runs;
  for (const std::string& path : line.Operands()) {
    for (LoggedRun& run : ReadNcclTestsLog(path, log)) runs.push_back(std::move(run));
  }
  return runs;
}

SweepHints ReadSweepHints(const CommandLine& line) {
  SweepHints hints;
  if (auto name = line.Value("--collective")) {
    hints.kind = CollectiveNamedIn(name->Peek());
    if (!hints.kind) {
      name->Fail(fmt::format("found {}, expected a collective such as all_reduce or alltoall",
                             Quoted(name->Peek())));
    }
  }
  if (auto ranks = line.Value("--ranks")) {
    hints.ranks = ranks->Count32("the number", 2, ns3::kMostFabricNodes);
  }
  if (auto size = line.Value("--max-bytes")) hints.mostBytes = size->Bytes("the size");
  return hints;
}

/// The GPUs of a rack share NVLink across its hosts.
std::uint32_t NvlinkDomainOf(const MeasuredSweep& sweep, const CommandLine& line, bool isRack) {
  constexpr std::uint32_t kRackGpus = 72;
  constexpr std::uint32_t kServerGpus = 8;
  std::uint32_t domain = sweep.ranksPerHost > 0 ? sweep.ranksPerHost : kServerGpus;
  if (isRack) domain = kRackGpus;
  if (auto given = line.Value("--nvlink-domain")) domain = given->Count32("the number", 1);
  domain = std::min(domain, sweep.ranks);
  if (sweep.ranks % domain == 0) return domain;
  throw InputError(sweep.where, fmt::format("{} ranks do not fill NVLink domains of {}; expected "
                                            "--nvlink-domain or -n",
                                            sweep.ranks, domain));
}

ns3::FabricTopology PlainTopologyFor(const MeasuredSweep& sweep, const CommandLine& line,
                                     const HardwareProfile& profile, bool isRack, Log& log) {
  const std::uint32_t domain = NvlinkDomainOf(sweep, line, isRack);
  PlainCluster cluster{sweep.ranks, domain, profile.name, profile.nvlinkGbps};
  if (auto rate = line.Value("--nic-rate")) {
    cluster.nicBps = rate->RateBps("the rate", ns3::kSlowestFabricLinkBps);
  }
  if (auto ports = line.Value("--nic-ports"))
    cluster.portsOfANic = ports->Count32("the number", 1, 64);
  if (domain < sweep.ranks && !line.Has("--nic-rate")) {
    log.Warn(
        "nccl-tests does not print the network's rate, so each GPU is given a 400 Gbit/s NIC; "
        "--nic-rate or -n says otherwise");
  }
  return TopologyOf(cluster, sweep.where);
}

/// The sweep's variables yield to the scenario's settings, and those to `profile`.
std::vector<double> MeanTimesUs(const MeasuredSweep& sweep, const ns3::FabricTopology& topology,
                                const HardwareProfile& profile, Scenario scenario, Log& log) {
  // A log shows many variables that mean nothing here.
  for (const auto& [name, value] : sweep.variables) {
    if (!value.starts_with('$')) scenario.optionalSettings.emplace_back(name, value);
  }
  scenario.origins[kOptionalSettings] = {sweep.where};
  SetHardwareConstants(profile, scenario);
  std::vector<double> timesUs;
  for (const BenchRecord& record : SimulateNcclTests(sweep, topology, scenario, log, {})) {
    timesUs.push_back(record.MeanTimeUs());
  }
  return timesUs;
}

std::set<std::string_view> HeldConstants(const Settings& settings) {
  std::set<std::string_view> held;
  for (const HardwareConstant& constant : HardwareConstants()) {
    if (settings.GivenByUser(constant.key)) held.insert(constant.key);
  }
  return held;
}

ProfileFit FitWithProgress(const HardwareProfile& start, const std::set<std::string_view>& held,
                           const std::vector<MeasuredSweep>& sweeps,
                           const SweepSimulator& simulate) {
  // One for each constant, and then a few rounds of those that the runs determine.
  constexpr std::uint64_t kUsualTrials = 35;
  Activity::Seconds expected{0};
  for (const MeasuredSweep& sweep : sweeps) {
    for (const std::uint64_t bytes : sweep.sizes) {
      expected += kUsualTrials * Activity::Seconds(SecondsToSimulate(
                                     bytes, sweep.ranks, sweep.ranksPerHost < sweep.ranks));
    }
  }
  ProgressReporter::Expect(expected, "faster: a lower --max-bytes, or fewer logs");
  Activity activity("fitting", expected);
  std::uint64_t done = 0;
  return FitProfile(start, held, sweeps,
                    [&](const MeasuredSweep& sweep, const HardwareProfile& profile) {
                      activity.SetDone(done, std::max(kUsualTrials * sweeps.size(), done + 1));
                      ++done;
                      return simulate(sweep, profile);
                    });
}

ExitStatus Calibrate(const CommandLine& line) {
  Console console;
  Log& log = console.GetLog();
  const std::vector<LoggedRun> runs = ReadLoggedRuns(line, log);
  const std::vector<MeasuredSweep> sweeps = ChooseSweeps(runs, ReadSweepHints(line), log);
  if (!line.Has("-o")) line.Fail("no file to write, expected -o PROFILE");

  Scenario scenario = ReadScenario("", line);
  scenario.traffic = BenchTraffic();
  scenario.environment = ReadEnvironment();
  Settings settings = LoadSettings(scenario, log);
  std::shared_ptr<const ns3::FabricTopology> topology;
  if (line.Has("-n") || settings.GivenByUser(kTopologyFileKey)) {
    if (line.Has("--nic-rate") || line.Has("--nic-ports") || line.Has("--nvlink-domain")) {
      line.Fail(
          "--nic-rate, --nic-ports and --nvlink-domain describe a topology, expected them or -n");
    }
    topology = LoadTopology(scenario, settings, log);
  }
  std::string gpu = ProfileNameOf(runs, !settings.GivenByUser(kHardwareKey));
  if (gpu.empty() && topology) gpu = topology->gpuType;
  if (gpu.empty() && !settings.GivenByUser(kHardwareKey)) {
    line.Fail("the logs do not name their GPU, expected --hardware NAME");
  }
  const HardwareProfile start = ChooseHardwareProfile(settings, gpu, log);
  const bool isRack = ToLower(gpu.empty() ? start.name : gpu).starts_with("gb");

  SavedFile output(line.Text("-o"), log);
  const auto simulate = [&](const MeasuredSweep& sweep, const HardwareProfile& profile) {
    return MeanTimesUs(sweep,
                       topology ? *topology : PlainTopologyFor(sweep, line, start, isRack, log),
                       profile, scenario, log);
  };
  const ProfileFit fit = FitWithProgress(start, HeldConstants(settings), sweeps, simulate);
  if (!fit.atBound.empty()) {
    log.Warn(
        "a constant ended at its bound; the topology, the NIC rate or NCCL's variables may "
        "differ from those of the runs");
  }
  output.Save(FormatFittedProfile(fit, sweeps));
  std::cout << fmt::format("{}Wrote {}, starting from {}; use it with --hardware.\n",
                           DescribeFit(fit, sweeps), line.Text("-o"), start.name);
  return ExitStatus::Done;
}

}  // namespace

Command CalibrateCommand() {
  return {"calibrate", "LOG... -o PROFILE [FLAG...]",
          "Fits a hardware profile to the output of nccl-tests.", DeclareCalibrateFlags, Calibrate};
}

}  // namespace railyard
