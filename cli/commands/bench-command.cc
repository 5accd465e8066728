#include <utility>

#include <fmt/format.h>

#include "astra/simulation/settings/job-settings.h"
#include "astra/system/bench-times.h"
#include "astra/system/graph-job.h"
#include "astra/workload/graph/placed-graph.h"
#include "cli/bench-flags.h"
#include "cli/placement-flag.h"
#include "cli/shell/command.h"
#include "cli/simulation.h"
#include "common/words.h"
#include "formats/param/bench-tables.h"

namespace railyard {
namespace {

void DeclareBenchFlags(CommandLine& line) {
  DeclareBenchSpecFlags(line);
  line.Add({{"--tag"}, "TEXT", "ends the label of each row of PARAM's table"});
  DeclarePlacementFlag(line);
  DeclareParamFlags(line);
  DeclareIdleFlag(line, {"--size-start-profiler"}, "SIZE");
  DeclareIdleFlag(line, {"--profiler-active-iters", "--pa"}, "N");
  DeclareIdleFlag(line, {"--graph-launches"}, "N");
  DeclareIdleFlag(line, {"--use-device-time"});
}

std::string ParamTableOf(const std::vector<BenchRecord>& records, const BenchSpec& spec,
                         const CommandLine& line) {
  const std::string tag = line.Text("--tag");
  if (spec.quantisation.IsOn()) return FormatParamQuantisedTable(records, tag);
  if (!line.Has("--pt2pt")) return FormatParamTable(records, tag);
  return fmt::format("\t collective=pt2pt\t{}, src_ranks=[{}], dst_ranks=[{}]\n{}",
                     ToLower(line.Text("--pt2pt")), fmt::join(spec.sources, ", "),
                     fmt::join(spec.destinations, ", "), FormatParamPairTable(records, tag));
}

TaskGraph PlaceBench(const TaskGraph& bench, const CommandLine& line, Simulation& simulation) {
  const Placement placement = ReadPlacementFlag(line, simulation);
  const Cluster& cluster = simulation.Network().GetCluster();
  const Floor floor{cluster.ranks, cluster.gpusPerServer};
  TaskGraph placed;
  AddJob(placed, bench, {PlaceJobs({{placement, bench.Ranks()}}, floor).front()}, 1);
  return placed;
}

std::vector<std::vector<TaskTimes>> InRankOrder(std::vector<std::vector<TaskTimes>> timesOfGpu,
                                                const std::vector<std::uint32_t>& gpuOfRank) {
  std::vector<std::vector<TaskTimes>> timesOfRank;
  timesOfRank.reserve(gpuOfRank.size());
  for (const std::uint32_t gpu : gpuOfRank) timesOfRank.push_back(std::move(timesOfGpu[gpu]));
  return timesOfRank;
}

ExitStatus RunBench(const CommandLine& line) {
  ParamOptions options = ReadParamFlags(line);
  const bool asNcclTests = WantsNcclTestsTable(line);
  if (asNcclTests && line.Has("--tag")) options.idleFlags.emplace_back("--tag");
  // Coasting would charge each message of a window its latency.
  options.simulation.speedUps.mayCoast = !line.Has("--pt2pt");
  Simulation simulation(options.simulation, DeclareJobKeys);
  WarnOfRepeatedSimulation(options, simulation.GetLog());
  if (auto ranks = line.Value("--ranks")) {
    simulation.ExpectRanks(ranks->Count32("the number of ranks", 1));
  }
  Backend& network = simulation.Network();
  const BenchSpec spec = ReadBenchSpec(line, network, options);
  const BenchGraph bench = BuildBenchGraph(spec, simulation.GetLog());
  const TaskGraph placed = PlaceBench(bench.graph, line, simulation);
  simulation.Paths().Require(placed);
  JobOptions jobOptions =
      ReadJobOptions(simulation.GetSettings(), network.GetCluster(), simulation.GetLog());
  jobOptions.timeEveryRank = true;
  jobOptions.checkResults = options.checkResults;
  const GraphJob job(placed, network.GetCluster(), jobOptions, simulation.GetLog());
  NoteIdleFlags(options);

  OutputFile& csv = simulation.OpenResultFolder("bench").Add("bench.csv");
  Forecast forecast(simulation, job, {.lessWork = "smaller sizes"});
  simulation.Watch(forecast);
  GraphResult result = job.Run(network, forecast.Progress());
  result.taskTimes = InRankOrder(std::move(result.taskTimes), placed.jobs.front().ranks);
  result.record.jobs.clear();

  const std::vector<BenchRecord> records = TabulateBench(bench, result);
  csv.Write(FormatBenchCsv(records));
  result.record.isBenchmark = true;
  result.record.exposedByGroup.clear();
  const std::string table =
      asNcclTests ? FormatNcclTestsTable(records, spec.repeats.blocking ? 1 : spec.repeats.timed)
                  : ParamTableOf(records, spec, line);
  return simulation.Conclude(std::move(result.record), table + '\n');
}

}  // namespace

Command BenchCommand() {
  return {"bench", "-n TOPOLOGY [FLAG...]",
          "Times collectives or pairs of ranks over a range of sizes, as PARAM does.",
          DeclareBenchFlags, RunBench};
}

}  // namespace railyard
