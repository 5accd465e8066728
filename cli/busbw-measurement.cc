#include "cli/busbw-measurement.h"

#include <fmt/core.h>

#include "astra/backends/ns3/ns3-network.h"
#include "astra/backends/ns3/topology-wiring.h"
#include "astra/records/run-report.h"
#include "astra/simulation/settings/job-settings.h"
#include "astra/simulation/settings/network-presets.h"
#include "astra/simulation/settings/ns3-settings.h"
#include "astra/system/graph-job.h"
#include "cli/flags/flag-values.h"
#include "cli/server-flags.h"
#include "cli/simulation.h"

namespace railyard {
namespace {

SimulationOptions ReadMeasurementOptions(const CommandLine& line) {
  SimulationOptions options{.topologyPath = line.Text("-n"), .confPaths = TextsOfFlag(line, "-c")};
  options.assignments = TextsOfFlag(line, "--set");
  return options;
}

}  // namespace

void BusbwMeasurement::DeclareFlags(CommandLine& line) {
  line.Add({{"-n", "--topology"},
            "FILE",
            "measures the bus bandwidths on this topology, and writes them as busbw.yaml"});
  line.AddRepeatable({{"-c", "--conf"}, "FILE", "with -n: a SimAI or HPCC conf file"});
  line.AddRepeatable({{"--set"}, "KEY=VALUE", "with -n: overrides a conf key or an AS_* variable"});
  line.Add({{"--measure-bytes"}, "SIZE", "with -n: the largest collective to run (default 256M)"});
}

void BusbwMeasurement::WarnOfFlags(const CommandLine& line, Log& log) {
  std::vector<std::string> given = {"-c", "--set", "--measure-bytes"};
  std::erase_if(given, [&](const std::string& flag) { return !line.Has(flag); });
  WarnOfIdleFlags(given, "without -n", log);
}

BusbwMeasurement::BusbwMeasurement(const CommandLine& line, Log& log)
    : m_log(log),
      m_options(ReadMeasurementOptions(line)),
      m_settings(LoadSettings(m_options, DeclareJobKeys, log)),
      m_topology(LoadTopology(m_options, m_settings, log).value_or(ns3::FabricTopology{})),
      m_cluster(WiringOf(m_topology).cluster) {
  if (auto size = line.Value("--measure-bytes")) {
    m_mostBytes = size->Bytes("the size");
    if (m_mostBytes == 0) size->Fail("the size is 0, expected at least a byte");
  }
}

BusBandwidths BusbwMeasurement::Run(const SimaiWorkload& workload, const Parallelism& parallelism) {
  BusBandwidths bandwidths{.source = m_options.topologyPath};
  for (const BusbwProbe& probe :
       PlanBusbwProbes(workload, parallelism, m_cluster.ranks, m_mostBytes, m_log)) {
    bandwidths.entries[probe.key] = {MeasureGibPerSecond(probe)};
  }
  m_settings.WarnOfUnused(m_log);
  return bandwidths;
}

float BusbwMeasurement::MeasureGibPerSecond(const BusbwProbe& probe) {
  PresetModel(m_settings, m_topology, HasPeersConf(m_settings), m_log);
  Ns3Network network(m_topology, ReadNs3Keys(m_settings, {}, m_log), m_log);
  const JobOptions options = ReadJobOptions(m_settings, m_cluster, m_log);
  const JobRecord job = GraphJob(probe.graph, m_cluster, options, m_log).Run(network).record;
  if (!job.complete) {
    throw InputError({m_options.topologyPath}, fmt::format("{} cannot be measured: {}",
                                                           NameOf(probe.key), job.obstacles.at(0)));
  }
  return static_cast<float>(BusBandwidthGbs(job.collectives.at(0)) * 1e9 / kBytesPerGib);
}

}  // namespace railyard
