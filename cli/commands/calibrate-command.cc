#include <iostream>

#include <fmt/core.h>

#include "ns3/fabric-topology-file.h"

#include "astra/simulation/scenario-flags.h"
#include "cli/shell/command.h"
#include "cli/shell/console.h"
#include "common/flag-values.h"
#include "common/words.h"
#include "formats/results/saved-file.h"
#include "tools/calibrate/calibration.h"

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

ExitStatus Calibrate(const CommandLine& line) {
  if (line.Operands().empty()) line.Fail("no log is given, expected the output of nccl-tests");
  CalibrationRequest request{.logs = line.Operands(),
                             .hints = ReadSweepHints(line),
                             .scenario = ReadScenario("", line),
                             .portsOfANic = CountOfFlag(line, "--nic-ports", 1, 64)};
  request.scenario.environment = ReadEnvironment();
  if (auto gpus = line.Value("--nvlink-domain"))
    request.nvlinkDomain = gpus->Count32("the number", 1);
  if (auto rate = line.Value("--nic-rate")) {
    request.nicBps = rate->RateBps("the rate", ns3::kSlowestFabricLinkBps);
  }
  Console console;
  const Calibration calibration(std::move(request), console.GetLog());
  if (!line.Has("-o")) line.Fail("no file to write, expected -o PROFILE");
  SavedFile output(line.Text("-o"), console.GetLog());
  const ProfileFit fit = calibration.Fit();
  output.Save(FormatFittedProfile(fit, calibration.Sweeps()));
  std::cout << fmt::format("{}Wrote {}, starting from {}; use it with --hardware.\n",
                           DescribeFit(fit, calibration.Sweeps()), line.Text("-o"),
                           calibration.Start().name);
  return ExitStatus::Done;
}

}  // namespace

Command CalibrateCommand() {
  return {"calibrate", "LOG... -o PROFILE [FLAG...]",
          "Fits a hardware profile to the output of nccl-tests.", DeclareCalibrateFlags, Calibrate};
}

}  // namespace railyard
