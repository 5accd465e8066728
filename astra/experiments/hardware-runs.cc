#include "astra/experiments/hardware-runs.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include <fmt/core.h>

#include "astra/experiments/csv-rows.h"
#include "common/fields.h"
#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

double PositiveCell(const CsvRow& row, const std::string& column) {
  return row[column].Number(column, 1e-3, 1e9);
}

void VisitMeasuredRows(const std::filesystem::path& path,
                       const std::function<void(const CsvRow&)>& visit) {
  VisitCsvRows(ReadTextFile(path), path.string(), visit);
}

CollectiveKind ReadMeasuredKind(Fields name) {
  using enum CollectiveKind;
  constexpr std::array kKinds = {AllReduce, AllGather, ReduceScatter, AllToAll,
                                 Broadcast, Reduce,    Gather,        Scatter};
  return kKinds.at(
      name.Choice("collective", {"all_reduce", "all_gather", "reduce_scatter", "alltoall",
                                 "broadcast", "reduce", "gather", "scatter"}));
}

HardwareRun ReadMeasuredRun(const CsvRow& row) {
  HardwareRun run{.where = row.Where(),
                  .id = row["run_id"].Word("run_id"),
                  .hardware = row["hardware"].Word("hardware"),
                  .gpus = row["gpus"].Count32("gpus", 2),
                  .nvlinkGbps = PositiveCell(row, "nvlink_gbps"),
                  .kind = ReadMeasuredKind(row["collective"]),
                  .settings = row["settings"].Words()};
  run.gpusInADomain = row["nvlink_domain"].Count32("nvlink_domain", 1, run.gpus);
  if (run.gpusInADomain < run.gpus) {
    run.nicGbps = PositiveCell(row, "nic_gbps") * PositiveCell(row, "nic_ports_per_gpu");
  }
  return run;
}

}  // namespace

std::vector<HardwareRun> ReadScoredRuns(const std::filesystem::path& folder,
                                        std::uint64_t mostBytes) {
  struct Scored {
    std::size_t index = 0;
    std::uint64_t leastBytes = 0;
  };
  std::vector<HardwareRun> runs;
  std::map<std::string, Scored> scoredOfId;
  VisitMeasuredRows(folder / "runs.csv", [&](const CsvRow& row) {
    Fields least = row["score_from_bytes"];
    if (least.AtEnd()) return;
    const Scored scored{runs.size(), least.Count("score_from_bytes", 1)};
    runs.push_back(ReadMeasuredRun(row));
    if (!scoredOfId.emplace(runs.back().id, scored).second) {
      least.Fail(fmt::format("{} is repeated, expected one row for a run", Quoted(runs.back().id)));
    }
  });
  VisitMeasuredRows(folder / "points.csv", [&](const CsvRow& row) {
    const auto scored = scoredOfId.find(row["run_id"].Word("run_id"));
    if (scored == scoredOfId.end()) return;
    const std::uint64_t bytes = row.Count("size_bytes");
    if (bytes < scored->second.leastBytes || bytes > mostBytes) return;
    runs[scored->second.index].points.push_back({bytes, PositiveCell(row, "time_us")});
  });
  std::erase_if(runs, [](const HardwareRun& run) { return run.points.empty(); });
  return runs;
}

}  // namespace railyard
