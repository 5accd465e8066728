#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "astra/backends/ns3/ns3-network.h"
#include "astra/records/run-report.h"
#include "cli/forecast.h"
#include "cli/monitors.h"
#include "cli/reachability.h"
#include "cli/report-files.h"
#include "cli/result-folder.h"
#include "cli/shell/command.h"
#include "cli/shell/console.h"
#include "cli/shell/rank-process.h"
#include "cli/simulation-options.h"
#include "cli/simulation-settings.h"
#include "formats/results/capped-file.h"

namespace railyard {

/// The one that -n or the conf names. There may be none only for a back end without packets.
std::optional<ns3::FabricTopology> LoadTopology(const SimulationOptions& options,
                                                Settings& settings, Log& log);

/// The wall time since `began`, and the peak memory so far.
RunCost CostSince(std::chrono::steady_clock::time_point began);

/// What the commands that simulate a network share. A command constructs one, builds its job from
/// the settings and the network, opens a folder, calls Watch, runs the job, and calls Conclude.
class Simulation {
 public:
  /// Reads the settings and the topology. Writes nothing.
  Simulation(SimulationOptions options, KeyDeclarer declareFrontEndKeys);

  Settings& GetSettings() { return m_settings; }
  Log& GetLog() { return m_console.GetLog(); }
  const SimulationOptions& Options() const { return m_options; }
  const std::string& Model() const { return m_options.model; }
  std::uint64_t Seed() const { return m_options.seed; }
  /// Sizes a network that has no topology. Call it before Network.
  void ExpectRanks(std::uint32_t ranks) { m_jobRanks = ranks; }
  /// The back end that --backend names. The first call builds it.
  Backend& Network();
  /// Has the next call of Network build a fresh one. Call it before a folder is opened.
  void DiscardNetwork() { m_network.reset(); }
  const std::optional<ns3::FabricTopology>& Topology() const { return m_topology; }
  /// To refuse a job whose GPUs cannot reach each other.
  const Reachability& Paths() const { return m_paths; }
  /// Throws InputError under a back end without packets.
  std::vector<FlowHost> FlowHosts();
  void Note(std::string_view message) { m_console.Note(message); }
  /// For what only packets give. Throws InputError under another back end.
  Ns3Network& PacketNetwork();
  /// False in the processes of ranks other than 0, whose result folders keep nothing.
  bool Reports() const { return !m_process || m_process->Reports(); }
  /// The most lines in a file that grows with the run.
  std::uint64_t LineLimit() const { return m_lineLimit; }

  // Call one of these when every input has been read and every key used.

  /// The folder that -o names, or else results/`name`.
  ResultFolder& OpenResultFolder(const std::string& name);
  /// Refuses what OpenResultFolder would, with these further files, but makes nothing. For a
  /// command that simulates before it opens its folder. It may discard the network.
  void CheckResultFolder(const std::vector<std::string>& names);
  /// For the programs that write where SimAI does. It gets no summary.json or links.csv. SimAI's
  /// own results there are known by the file `resultName`.
  ResultFolder& OpenWorkingFolder(const std::string& resultName);

  /// Connects the per-flow files, the progress and the interrupt signals to the network.
  /// `forecast` must outlive the run.
  void Watch(Forecast& forecast);
  /// Saves the results, and tells the user how the run went. `table` is the command's own output,
  /// which comes before the summary.
  ExitStatus Conclude(JobRecord job, std::string_view table = {});

 private:
  void Open(const std::filesystem::path& named, const std::string& name);
  void AddLogs(bool logsFlowsUnasked);
  void AddResults();
  RunReport Report(JobRecord job);
  void Announce(const RunReport& report);

  std::chrono::steady_clock::time_point m_began = std::chrono::steady_clock::now();
  SimulationOptions m_options;
  /// Null unless the back end runs under mpirun.
  std::unique_ptr<RankProcess> m_process;
  Console m_console;
  Settings m_settings;
  std::uint64_t m_lineLimit;
  std::optional<ns3::FabricTopology> m_topology;
  Reachability m_paths;
  std::optional<std::uint32_t> m_jobRanks;
  std::unique_ptr<Backend> m_network;

  std::unique_ptr<ResultFolder> m_folder;
  // These three are null without packets, and the first also if flows are not logged.
  std::unique_ptr<CappedFile> m_fct;
  std::unique_ptr<CappedFile> m_pfc;
  OutputFile* m_links = nullptr;
  ReportFiles m_reportFiles;
  std::optional<Monitors> m_monitors;
  std::optional<Activity> m_simulating;
};

}  // namespace railyard
