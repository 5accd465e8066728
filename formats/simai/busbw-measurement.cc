#include "formats/simai/busbw-measurement.h"

#include <fmt/core.h>

#include "astra/simulation/scenario-flags.h"
#include "astra/simulation/simulate.h"
#include "common/flag-values.h"

namespace railyard {

void BusbwMeasurement::DeclareFlags(Flags& flags) {
  flags.Add({{"-n", "--topology"},
             "FILE",
             "measures the bus bandwidths on this topology, and writes them as busbw.yaml"});
  flags.AddRepeatable({{"-c", "--conf"}, "FILE", "with -n: a SimAI or HPCC conf file"});
  flags.Add(
      {{"--conf-folder"}, "DIR", "with -n: where the inputs that a conf names are sought first"});
  flags.AddRepeatable(
      {{"--set"}, "KEY=VALUE", "with -n: overrides a conf key or an AS_* variable"});
  flags.Add({{"--measure-bytes"}, "SIZE", "with -n: the largest collective to run (default 256M)"});
}

void BusbwMeasurement::WarnOfFlags(const Flags& flags, Log& log) {
  std::vector<std::string> given = {"-c", "--conf-folder", "--set", "--measure-bytes"};
  std::erase_if(given, [&](const std::string& flag) { return !flags.Has(flag); });
  WarnOfIdleFlags(given, "without -n", log);
}

BusbwMeasurement::BusbwMeasurement(const Flags& flags, const Assignments& environment, Log& log)
    : m_log(log) {
  Scenario scenario = ReadScenario("", flags);
  scenario.model = "simai";
  scenario.servers = {};  // they describe the estimate, and not the fabric
  scenario.environment = environment;
  m_outline = Validate(scenario, log);
  if (auto size = flags.Value("--measure-bytes")) {
    m_mostBytes = size->Bytes("the size");
    if (m_mostBytes == 0) size->Fail("the size is 0, expected at least a byte");
  }
}

BusBandwidths BusbwMeasurement::Run(const SimaiWorkload& workload, const Parallelism& parallelism) {
  BusBandwidths bandwidths{.source = m_outline.scenario.fabric};
  for (const BusbwProbe& probe :
       PlanBusbwProbes(workload, parallelism, GetCluster().ranks, m_mostBytes, m_log)) {
    bandwidths.entries[probe.key] = {MeasureGibPerSecond(probe)};
  }
  return bandwidths;
}

float BusbwMeasurement::MeasureGibPerSecond(const BusbwProbe& probe) {
  Scenario scenario = m_outline.scenario;
  scenario.topology = m_outline.topology;
  scenario.traffic = GraphTraffic{std::make_shared<TaskGraph>(probe.graph)};
  const Result result = Simulate(scenario, m_log);
  if (!result.job.complete) {
    throw InputError({scenario.fabric}, fmt::format("{} cannot be measured: {}", NameOf(probe.key),
                                                    result.job.obstacles.at(0)));
  }
  m_outline.settings = result.settings;
  return static_cast<float>(BusBandwidthGbs(result.job.collectives.at(0)) * 1e9 / kBytesPerGib);
}

}  // namespace railyard
