#include "cli/simulation.h"

#include <iostream>
#include <sys/resource.h>
#include <utility>

#include <fmt/core.h>

#include "astra/backends/ns3/flow-player.h"
#include "astra/simulation/settings/job-settings.h"
#include "astra/topology/nvlink-rate.h"
#include "astra/topology/topology-input.h"
#include "cli/shell/interrupt.h"
#include "formats/hpcc/flow-logs.h"
#include "formats/results/closing-summary.h"
#include "formats/results/csv-tables.h"

namespace railyard {
namespace {

std::string TopologyPathOf(const SimulationOptions& options, Settings& settings) {
  return options.topologyPath.empty() ? settings.InputPath(kTopologyFileKey).string()
                                      : options.topologyPath;
}

}  // namespace

std::optional<ns3::FabricTopology> LoadTopology(const SimulationOptions& options,
                                                Settings& settings, Log& log) {
  const std::string path = TopologyPathOf(options, settings);
  if (path.empty()) {
    if (!options.backend.hasPackets) return std::nullopt;
    throw InputError(
        fmt::format("no topology is given, expected -n FILE or a conf with {}; run, bench and "
                    "replay need none with --backend analytical or mpi",
                    kTopologyFileKey));
  }
  const Activity reading("reading the topology");
  ns3::FabricTopology topology = ReadTopologyOrSpec(path, log);
  // A spec's rates are nominal ones, whatever they are.
  if (options.backend.hasPackets && FollowsNccl(settings) && !IsFabricSpec(path) &&
      RestoreNominalNvlinkRates(topology)) {
    log.Info("NVLink at 2880Gbps is SimAI's rate after overhead, and runs as a nominal 3600Gbps");
  }
  return topology;
}

RunCost CostSince(std::chrono::steady_clock::time_point began) {
  const std::chrono::duration<double> wallTime = std::chrono::steady_clock::now() - began;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {wallTime.count(), static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

Simulation::Simulation(SimulationOptions options, KeyDeclarer declareFrontEndKeys)
    : m_options(std::move(options)),
      m_process(m_options.backend.runsUnderMpirun ? std::make_unique<RankProcess>() : nullptr),
      m_console(m_options.quiet),
      m_settings(LoadSettings(m_options, declareFrontEndKeys, GetLog())),
      m_lineLimit(m_settings.Count(kLineLimitKey)),
      m_topology(LoadTopology(m_options, m_settings, GetLog())) {
  if (m_topology && !m_options.backend.runsUnderMpirun) {
    m_paths = Reachability(*m_topology, {TopologyPathOf(m_options, m_settings)});
  }
  const bool isMonitored = WantsMonitors(m_options, m_settings);
  if (m_options.speedUps.fastForward && (isMonitored || !m_options.backend.hasPackets)) {
    GetLog().Warn(isMonitored
                      ? "--fast-forward has no effect with monitors, which must see every packet"
                      : fmt::format("--fast-forward has no effect under --backend {}",
                                    m_options.backend.name));
  }
  if (isMonitored) m_options.speedUps.reuse = m_options.speedUps.fastForward = false;
}

Backend& Simulation::Network() {
  if (!m_network) {
    const Activity building("building the fabric");
    m_network = m_options.backend.build({m_topology, m_options.servers, m_jobRanks, m_settings,
                                         m_options.seed, m_options.speedUps, GetLog(),
                                         m_process ? &m_process->GetCommunicator() : nullptr});
    if (m_options.speedUps.threads > 1) {
      m_network->UseThreads(m_options.speedUps.threads, [this](const std::string& why) {
        m_console.Note(fmt::format("-t {}: {}", m_options.speedUps.threads, why));
      });
    }
  }
  return *m_network;
}

std::vector<FlowHost> Simulation::FlowHosts() {
  return m_paths.WithParts(FlowHostsOf(PacketNetwork()));
}

Ns3Network& Simulation::PacketNetwork() {
  if (!m_options.backend.hasPackets) {
    throw InputError({"--backend"}, fmt::format("{} has no packets, expected {}",
                                                m_options.backend.name, DefaultBackend().name));
  }
  return dynamic_cast<Ns3Network&>(Network());
}

ResultFolder& Simulation::OpenResultFolder(const std::string& name) {
  Open(m_options.resultPath, name);
  AddLogs(m_options.writesHpccFiles);
  m_settings.WarnOfUnused(GetLog());
  AddResults();
  return *m_folder;
}

void Simulation::CheckResultFolder(const std::vector<std::string>& names) {
  if (!Reports()) return;
  m_folder = std::make_unique<ResultFolder>(m_options.resultPath, ResultFolder::Trial{});
  if (WantsMonitors(m_options, m_settings)) {
    m_monitors.emplace(m_options, m_settings, PacketNetwork(), GetLog());
  }
  AddLogs(m_options.writesHpccFiles);
  AddResults();
  for (const std::string& name : names) m_folder->Add(name);
  if (m_monitors) {
    m_monitors.reset();
    DiscardNetwork();
  }
  m_folder.reset();
}

void Simulation::AddResults() {
  if (m_options.backend.hasPackets) m_links = &m_folder->Add("links.csv");
  m_folder->AddSummary();
  m_reportFiles = ReportFiles(m_options, *m_folder);
}

ResultFolder& Simulation::OpenWorkingFolder(const std::string& resultName) {
  Open(std::filesystem::current_path(), "");
  m_folder->RecogniseResult({resultName});
  AddLogs(true);
  m_settings.WarnOfUnused(GetLog());
  return *m_folder;
}

void Simulation::Open(const std::filesystem::path& named, const std::string& name) {
  if (WantsMonitors(m_options, m_settings)) {
    m_monitors.emplace(m_options, m_settings, PacketNetwork(), GetLog());
  }
  CatchInterrupts();
  m_folder =
      Reports() ? std::make_unique<ResultFolder>(named, name) : std::make_unique<ResultFolder>();
}

void Simulation::AddLogs(bool logsFlowsUnasked) {
  if (!m_options.backend.hasPackets) return;
  const std::string fctPath = m_settings.Text(kFctFileKey);
  const std::string pfcPath = m_settings.Text(kPfcFileKey);
  const auto openLog = [&](const std::string& namedPath, const std::string& defaultName) {
    return std::make_unique<CappedFile>(
        namedPath.empty() ? m_folder->Add(defaultName) : m_folder->AddPreferably(namedPath),
        m_lineLimit);
  };
  if (fctPath.empty() ? logsFlowsUnasked : fctPath != "/dev/null") {
    m_fct = openLog(fctPath, "fct.txt");
  }
  m_pfc = openLog(pfcPath, "pfc.txt");
  if (m_monitors) m_monitors->Start(*m_folder);
}

void Simulation::Watch(Forecast& forecast) {
  Backend::Observers observers;
  if (m_fct) {
    observers.flowCompleted = [this](const FlowRecord& flow) { AppendFctLine(*m_fct, flow); };
  }
  // One more than fits shows that the file was cut.
  observers.mostRecords = std::max(m_lineLimit, m_lineLimit + 1);
  observers.pfcReceived = [this](const PfcRecord& frame) { AppendPfcLine(*m_pfc, frame); };
  observers.heartbeat = [this, &forecast](std::uint64_t bytesDelivered) {
    m_simulating->SetShare(forecast.Share(bytesDelivered, m_network->Now()));
    return !WasInterrupted();
  };
  Network().Observe(std::move(observers));
  m_simulating.emplace("simulating", forecast.Expected());
}

ExitStatus Simulation::Conclude(JobRecord job, std::string_view table) {
  m_simulating.reset();
  const Activity writing("writing the results");
  if (!Reports()) return ExitStatus::Done;  // rank 0's status stands for all
  if (m_fct) m_fct->WarnIfCut(GetLog());
  if (m_pfc) m_pfc->WarnIfCut(GetLog());
  if (m_monitors) m_monitors->Finish(job, GetLog());
  RunReport report = Report(std::move(job));
  m_reportFiles.Conclude(report, GetLog());
  report.cost = CostSince(m_began);
  if (m_links != nullptr) m_links->Write(FormatLinksCsv(report.network.links, report.job.Span()));
  m_folder->Commit(report);
  std::cout << table;
  Announce(report);
  if (report.job.check && !report.job.check->faults.empty()) {
    Console::Print("error: the check failed, first in " + report.job.check->faults[0].description);
    return ExitStatus::Failed;
  }
  if (report.job.complete) return ExitStatus::Done;
  return WasInterrupted() ? ExitStatus::Interrupted : ExitStatus::Unfinished;
}

RunReport Simulation::Report(JobRecord job) {
  return {.version = std::string(Version()),
          .command = m_options.command,
          .model = m_settings.Text(kModelKey),
          .backend = std::string(m_options.backend.name),
          .seed = m_options.seed,
          .settings = m_settings.Effective(),
          .warnings = GetLog().Warnings(),
          .job = std::move(job),
          .network = Network().Record()};
}

void Simulation::Announce(const RunReport& report) {
  if (!m_options.quiet) {
    std::vector<std::string> places = m_folder->PathsOutside();
    places.insert(places.begin(), m_folder->Path().string());
    std::cout << FormatClosingSummary(report, places) << std::flush;
  }
  if (report.job.complete) return;
  Console::Print("error: the run did not finish; the results so far are in " +
                 m_folder->Path().string());
  for (const std::string& obstacle : report.job.obstacles) Console::Print("  " + obstacle);
}

}  // namespace railyard
