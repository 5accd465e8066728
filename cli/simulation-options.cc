#include "cli/simulation-options.h"

#include "astra/collectives/nccl/hardware-profile.h"
#include "astra/simulation/settings/job-settings.h"
#include "astra/simulation/settings/network-presets.h"
#include "cli/flags/flag-values.h"
#include "common/words.h"

namespace railyard {

void DeclareSimaiFlags(CommandLine& line) {
  line.Add({{"-n", "--topology"},
            "FILE",
            "a SimAI or HPCC topology file, or a YAML spec (default: the conf's TOPOLOGY_FILE)"});
  line.AddRepeatable({{"-c", "--conf"},
                      "FILE",
                      "a SimAI or HPCC conf file; repeatable, and later keys win (default: the "
                      "model's settings)"});
  line.Add({{"-t", "--threads"}, "N", "the most threads to use; results do not depend on it"});
}

SimulationOptions ReadSimaiFlags(const CommandLine& line) {
  SimulationOptions options{.command = line.Words(),
                            .topologyPath = line.Text("-n"),
                            .confPaths = TextsOfFlag(line, "-c")};
  if (auto threads = line.Value("-t")) {
    options.speedUps.threads = threads->Count32("the number of threads", 1);
  }
  return options;
}

void DeclareSimulationFlags(CommandLine& line) {
  DeclareSimaiFlags(line);
  line.AddRepeatable(
      {{"--set"}, "KEY=VALUE", "overrides a conf key or an AS_* variable; repeatable"});
  line.Add({{"--model"},
            "NAME",
            "nccl (the default), as on real hardware, or simai, as in SimAI; flows also has rdma "
            "(its default) and hpcc, as in the HPCC simulator"});
  line.Add({{"--hardware"},
            "NAME|FILE",
            "the GPU's profile: a file, or " + JoinAsList(StockProfileNames(), "or") +
                " (default: by the topology's GPU type)"});
  line.Add({{"--backend"}, "NAME", "the network: " + DescribeBackends()});
  line.AddRepeatable(
      {{"--plugin"}, "FILE.so", "loads a congestion control or load balancer; repeatable"});
  line.Add({{"--reuse"},
            "on|off",
            "simulates repeated collectives once, with the same results (default on)"});
  line.Add({{"--fast-forward"},
            "",
            "skips steady states, and samples the contention of a very large job; the results are "
            "then approximate"});
  line.Add(
      {{"--monitor"}, "", "writes queues, throughput and rates over time, and the conf's trace"});
  line.AddRepeatable(
      {{"--pcap"}, "A-B", "captures the link between two nodes, as A sees it; repeatable"});
  line.Add({{"--seed"}, "N", "varies the ECMP hash, ECN marking and loss (default 1)"});
  line.Add({{"-o", "--output"}, "DIR", "the result folder (default: a new one under results/)"});
  line.Add({{"--no-report"}, "", "writes no report.html; 'railyard report' can make it later"});
  line.Add({{"--timeline"}, "", "writes timeline.json, for Perfetto"});
  line.Add({{"--quiet"}, "", "no progress, notes or summary; warnings still show"});
  line.Add({{"--log"}, "LEVEL", "DEBUG, INFO, WARNING (the default) or ERROR, or 0 to 3"});
  DeclareServerFlags(line);
}

namespace {

/// The first of the `models` is the default.
SimulationOptions ReadFlagsWith(const std::vector<std::string>& models, const CommandLine& line) {
  SimulationOptions options = ReadSimaiFlags(line);
  options.assignments = TextsOfFlag(line, "--set");
  options.pluginPaths = TextsOfFlag(line, "--plugin");
  auto model = line.Value("--model");
  options.model = models[model ? model->Choice("the model", models) : 0];
  options.hardware = line.Text("--hardware");
  if (auto backend = line.Value("--backend")) options.backend = ReadBackend(*backend);
  options.servers = ReadServerFlags(line);
  if (auto reuse = line.Value("--reuse"))
    options.speedUps.reuse = reuse->Choice("the value", {"on", "off"}) == 0;
  if (auto seed = line.Value("--seed")) options.seed = seed->Count("the seed");
  options.resultPath = line.Text("-o");
  options.speedUps.fastForward = line.Has("--fast-forward");
  options.quiet = line.Has("--quiet");
  options.monitor = line.Has("--monitor");
  options.writesReport = !line.Has("--no-report");
  options.timeline = line.Has("--timeline");
  options.pcapLinks = line.Values("--pcap");
  options.logLevel = line.Text("--log");
  return options;
}

}  // namespace

SimulationOptions ReadSimulationFlags(const CommandLine& line) {
  return ReadFlagsWith({kNcclModel, kSimaiModel}, line);
}

SimulationOptions ReadFlowSimulationFlags(const CommandLine& line) {
  return ReadFlagsWith({kRdmaModel, kHpccModel, kNcclModel, kSimaiModel}, line);
}

}  // namespace railyard
