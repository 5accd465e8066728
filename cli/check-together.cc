#include "cli/check-together.h"

#include <map>
#include <utility>

#include <fmt/format.h>

#include "astra/simulation/settings/job-settings.h"
#include "astra/system/graph-job.h"
#include "astra/workload/flows/flow-file.h"
#include "cli/analytical-estimate.h"
#include "cli/flags/flag-values.h"
#include "cli/job-flags.h"
#include "cli/replay-flags.h"

namespace railyard {
namespace {

using CommandWords = std::vector<std::string>;
using PathsByKind = std::map<FileKind, std::vector<std::string>>;

CommandLine ParseAs(const Command& command, const CommandWords& words) {
  CommandLine line("railyard " + std::string(command.name));
  command.declareFlags(line);
  line.Parse(words, 0);
  return line;
}

void PrepareRun(const CommandLine& line, Simulation& simulation) {
  TrainingPlan plan = ReadJobFlags(line, simulation);
  const Cluster& cluster = simulation.Network().GetCluster();
  const TrainingOptions options =
      ReadTrainingOptions(simulation.GetSettings(), cluster, plan, simulation.GetLog());
  const TrainingJob job(std::move(plan), cluster, options, simulation.GetLog());
  simulation.Paths().Require(job.Graph());
}

void PrepareFlows(const CommandLine& line, Simulation& simulation) {
  const std::vector<FlowHost> hosts = simulation.FlowHosts();
  TextReader reader(line.Text("-f"));
  ReadFlowFile(reader, simulation.GetLog(), &hosts);
}

void PrepareReplay(const CommandLine& line, Simulation& simulation) {
  ReplayFlags flags = ReadReplayFlags(line);
  TraceSet set = ReadTraceSet(flags.source, simulation.GetLog());
  flags.replay.ranks = FitToNetwork(set, flags, simulation);
  const ReplayGraph replay = BuildReplayGraph(set, flags.replay);
  simulation.Paths().Require(replay.graph);
  const Cluster& cluster = simulation.Network().GetCluster();
  const GraphJob job(replay.graph, cluster,
                     ReadJobOptions(simulation.GetSettings(), cluster, simulation.GetLog()),
                     simulation.GetLog());
}

using Preparation = void (*)(const CommandLine& line, Simulation& simulation);

void Rehearse(const CommandLine& line, Preparation prepare, bool hasModel, Log& log) {
  SimulationOptions options = hasModel ? ReadSimulationFlags(line) : ReadFlowSimulationFlags(line);
  options.logLevel = "ERROR";  // the warnings go to `log`, which knows those already given
  Simulation simulation(options, DeclareTrainingKeys);
  prepare(line, simulation);
  for (const std::string& warning : simulation.GetLog().Warnings()) log.Warn(warning);
}

/// The flags and files that every simulation on the topology would be given.
class SharedInputs {
 public:
  SharedInputs(PathsByKind& paths, const CommandLine& line) {
    Add("-n=", paths[FileKind::Topology]);
    Add("-c=", paths[FileKind::Conf]);
    if (!line.Has("--hardware")) Add("--hardware=", paths[FileKind::Hardware]);
    Add("--set=FAULT_FILE=", paths[FileKind::Faults]);
    for (const std::string flag : {"--model", "--hardware", "--set", "--plugin"}) {
      for (const std::string& value : TextsOfFlag(line, flag)) {
        m_words.push_back(fmt::format("{}={}", flag, value));
      }
    }
  }

  SharedInputs With(std::string_view flag, const std::vector<std::string>& paths) const {
    SharedInputs more = *this;
    more.Add(flag, paths);
    return more;
  }

  bool IsTopologyAlone() const { return m_words.size() == 1; }

  FileCombination As(const Command& command, Preparation prepare, bool hasModel) const {
    return {m_paths, [=, words = m_words](Log& log) {
              Rehearse(ParseAs(command, words), prepare, hasModel, log);
            }};
  }

 private:
  /// Several paths go into one value, as a list of MSCCL files does.
  void Add(std::string_view flag, const std::vector<std::string>& paths) {
    if (paths.empty()) return;
    m_words.push_back(fmt::format("{}{}", flag, fmt::join(paths, ":")));
    m_paths.insert(m_paths.end(), paths.begin(), paths.end());
  }

  CommandWords m_words;
  std::vector<std::string> m_paths;
};

/// A shell's pattern lists the files of one job, whose names differ only in a rank that counts from
/// 0. Each such set becomes the start of its names, as --trace-path takes it.
std::vector<std::string> JobsOfTraces(std::vector<std::string> paths) {
  std::vector<std::string> jobs;
  for (const std::string& path : std::vector(paths)) {
    const std::size_t at = path.find_last_of("0123456789");
    if (at == std::string::npos || std::filesystem::is_directory(path)) continue;
    const std::string start = path.substr(0, path.find_last_not_of("0123456789", at) + 1);
    const auto pathOf = [&](std::size_t rank) {
      return fmt::format("{}{:0{}}{}", start, rank, at + 1 - start.size(), path.substr(at + 1));
    };
    if (path != pathOf(0) || path.find('/', at) != std::string::npos) continue;
    std::size_t rank = 1;
    while (std::erase(paths, pathOf(rank)) > 0) ++rank;
    if (rank == 1) continue;
    std::erase(paths, path);
    jobs.push_back(start.empty() ? "." : start);
  }
  jobs.insert(jobs.end(), paths.begin(), paths.end());
  return jobs;
}

std::vector<FileCombination> CombineOnTopology(PathsByKind& paths, const CommandLine& line) {
  const SharedInputs fabric(paths, line);
  const SharedInputs job =
      fabric.With(fmt::format("--set={}=", kMscclFilesKey), paths[FileKind::Msccl]);
  std::vector<FileCombination> combinations;
  for (const std::string& workload : paths[FileKind::Workload]) {
    combinations.push_back(job.With("--placement=", paths[FileKind::Placement])
                               .With("-w=", {workload})
                               .As(RunCommand(), PrepareRun, true));
  }
  for (const std::string& trace : JobsOfTraces(paths[FileKind::Trace])) {
    combinations.push_back(job.With("--trace-path=", {trace})
                               .With("--comm-group-configuration=", paths[FileKind::Groups])
                               .As(ReplayCommand(), PrepareReplay, true));
  }
  for (const std::string& flows : paths[FileKind::Flows]) {
    combinations.push_back(fabric.With("-f=", {flows}).As(FlowsCommand(), PrepareFlows, false));
  }
  if (paths[FileKind::Workload].empty() && !paths[FileKind::Placement].empty()) {
    const Preparation place = [](const CommandLine& run, Simulation& simulation) {
      ReadPlacementFile(TextsOfFlag(run, "--placement").front(),
                        simulation.Network().GetCluster().ranks);
    };
    combinations.push_back(
        fabric.With("--placement=", paths[FileKind::Placement]).As(RunCommand(), place, true));
  }
  if (combinations.empty() && !fabric.IsTopologyAlone()) {
    const Preparation buildNetwork = [](const CommandLine&, Simulation& simulation) {
      simulation.Network();
    };
    combinations.push_back(fabric.As(RunCommand(), buildNetwork, true));
  }
  return combinations;
}

}  // namespace

std::vector<FileCombination> CombineFiles(const std::vector<CheckedFile>& files,
                                          const CommandLine& line, Log& log) {
  using enum FileKind;
  PathsByKind paths;
  for (const CheckedFile& file : files) paths[file.kind].push_back(file.path.string());
  if (paths.size() > 1) {
    for (const FileKind kind : {Topology, Conf, Hardware, Faults, Placement, Busbw, Groups}) {
      if (paths[kind].size() < 2) continue;
      log.Warn(fmt::format("there are {} {} files, so none is checked against the others",
                           paths[kind].size(), NameOf(kind)));
      return {};
    }
  }
  std::vector<FileCombination> combinations;
  if (paths[Topology].size() == 1) combinations = CombineOnTopology(paths, line);
  for (const std::string& busbw : paths[Busbw]) {
    for (const std::string& workload : paths[Workload]) {
      const CommandWords words = {"-busbw=" + busbw, "-w=" + workload};
      combinations.push_back({{busbw, workload}, [words](Log& own) {
                                EstimateFromFlags(ParseAs(AnalyticalCommand(), words), own);
                              }});
    }
  }
  return combinations;
}

}  // namespace railyard
