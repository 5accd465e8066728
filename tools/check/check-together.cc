#include "tools/check/check-together.h"

#include <map>
#include <utility>

#include <fmt/format.h>

#include "astra/simulation/settings/job-settings.h"
#include "astra/simulation/simulate.h"
#include "astra/workload/graph/placement.h"
#include "formats/simai/analytical-estimate.h"

namespace railyard {
namespace {

using PathsByKind = std::map<FileKind, std::vector<std::string>>;

/// A scenario, and the checked files that it has.
struct ScenarioOfFiles {
  Scenario scenario;
  std::vector<std::string> paths;

  /// Several paths go into one value, as a list of MSCCL files does.
  std::string Take(const std::vector<std::string>& files) {
    paths.insert(paths.end(), files.begin(), files.end());
    return fmt::format("{}", fmt::join(files, ":"));
  }

  void TakeAsKey(const char* key, const std::vector<std::string>& files) {
    if (!files.empty()) scenario.settings.insert(scenario.settings.begin(), {key, Take(files)});
  }

  FileCombination With(Traffic traffic) const {
    Scenario whole = scenario;
    whole.traffic = std::move(traffic);
    return {paths, [whole](Log& log) { Validate(whole, log); }};
  }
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

/// The files that every simulation on the topology would be given.
ScenarioOfFiles FabricOfFiles(PathsByKind& paths, const Scenario& options) {
  ScenarioOfFiles fabric{options};
  fabric.scenario.fabric = fabric.Take(paths[FileKind::Topology]);
  fabric.scenario.confs = paths[FileKind::Conf];
  fabric.Take(paths[FileKind::Conf]);
  if (options.hardware.empty()) fabric.scenario.hardware = fabric.Take(paths[FileKind::Hardware]);
  fabric.TakeAsKey("FAULT_FILE", paths[FileKind::Faults]);
  return fabric;
}

std::vector<FileCombination> CombineOnTopology(PathsByKind& paths, const Scenario& options) {
  const ScenarioOfFiles fabric = FabricOfFiles(paths, options);
  ScenarioOfFiles job = fabric;
  job.TakeAsKey(kMscclFilesKey, paths[FileKind::Msccl]);
  const std::vector<std::string>& placements = paths[FileKind::Placement];
  std::vector<FileCombination> combinations;
  for (const std::string& workload : paths[FileKind::Workload]) {
    ScenarioOfFiles run = job;
    run.Take(placements);
    const TrainingTraffic traffic{.workloads = {run.Take({workload})}, .placements = placements};
    combinations.push_back(run.With(traffic));
  }
  for (const std::string& trace : JobsOfTraces(paths[FileKind::Trace])) {
    ScenarioOfFiles run = job;
    const ReplayTraffic traffic{.path = run.Take({trace}),
                                .groupsFile = run.Take(paths[FileKind::Groups])};
    combinations.push_back(run.With(traffic));
  }
  for (const std::string& flows : paths[FileKind::Flows]) {
    ScenarioOfFiles run = fabric;
    combinations.push_back(run.With(FlowTraffic{run.Take({flows})}));
  }
  if (paths[FileKind::Workload].empty() && !placements.empty()) {
    ScenarioOfFiles run = fabric;
    const std::string file = run.Take(placements);
    combinations.push_back({run.paths, [run, file](Log& log) {
                              ReadPlacementFile(file, Validate(run.scenario, log).cluster.ranks);
                            }});
  }
  const bool isTopologyAlone = fabric.paths.size() == 1 && options.model.empty() &&
                               options.hardware.empty() && options.settings.empty() &&
                               options.plugins.empty();
  if (combinations.empty() && !isTopologyAlone) combinations.push_back(fabric.With({}));
  return combinations;
}

void EstimateTogether(const std::string& busbw, const std::string& workload, Log& log) {
  Flags flags("railyard analytical");
  DeclareEstimateFlags(flags);
  flags.Give("-busbw", {{busbw}, {"-busbw"}});
  flags.Give("-w", {{workload}, {"-w"}});
  EstimateFromFlags(flags, {}, log);
}

}  // namespace

std::vector<FileCombination> CombineFiles(const std::vector<CheckedFile>& files,
                                          const Scenario& options, Log& log) {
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
  if (paths[Topology].size() == 1) combinations = CombineOnTopology(paths, options);
  for (const std::string& busbw : paths[Busbw]) {
    for (const std::string& workload : paths[Workload]) {
      combinations.push_back(
          {{busbw, workload}, [=](Log& own) { EstimateTogether(busbw, workload, own); }});
    }
  }
  return combinations;
}

}  // namespace railyard
