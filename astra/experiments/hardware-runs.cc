#include "astra/experiments/hardware-runs.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include <fmt/core.h>

#include "astra/experiments/result-rows.h"
#include "common/fields.h"
#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

class MeasuredRow {
 public:
  MeasuredRow(const std::vector<std::string>& columns, std::vector<std::string> cells,
              Location where)
      : m_columns(columns), m_cells(std::move(cells)), m_where(std::move(where)) {
    m_cells.resize(columns.size());
  }

  Fields operator[](std::string_view column) const {
    const auto found = std::find(m_columns.begin(), m_columns.end(), column);
    if (found == m_columns.end()) {
      throw InputError({m_where.source, 1}, fmt::format("expected a column named {}", column));
    }
    return Fields::Of(m_cells[static_cast<std::size_t>(found - m_columns.begin())], m_where);
  }
  double Positive(std::string_view column) const {
    return (*this)[column].Number(column, 1e-3, 1e9);
  }

 private:
  const std::vector<std::string>& m_columns;
  std::vector<std::string> m_cells;
  Location m_where;
};

void VisitMeasuredRows(const std::filesystem::path& path,
                       const std::function<void(const MeasuredRow&)>& visit) {
  const std::vector<std::string> lines = Split(ReadTextFile(path), '\n');
  for (std::size_t i = 1; i < lines.size(); ++i) {
    if (!lines[i].empty()) visit({CsvCells(lines[0]), CsvCells(lines[i]), {path.string(), i + 1}});
  }
}

CollectiveKind ReadMeasuredKind(Fields name) {
  using enum CollectiveKind;
  constexpr std::array kKinds = {AllReduce, AllGather, ReduceScatter, AllToAll,
                                 Broadcast, Reduce,    Gather,        Scatter};
  return kKinds.at(
      name.Choice("collective", {"all_reduce", "all_gather", "reduce_scatter", "alltoall",
                                 "broadcast", "reduce", "gather", "scatter"}));
}

HardwareRun ReadMeasuredRun(const MeasuredRow& row) {
  HardwareRun run{.id = row["run_id"].Word("run_id"),
                  .hardware = row["hardware"].Word("hardware"),
                  .gpus = row["gpus"].Count32("gpus", 2),
                  .nvlinkGbps = row.Positive("nvlink_gbps"),
                  .kind = ReadMeasuredKind(row["collective"]),
                  .settings = row["settings"].Words()};
  run.gpusInADomain = row["nvlink_domain"].Count32("nvlink_domain", 1, run.gpus);
  if (run.gpusInADomain < run.gpus) {
    run.nicGbps = row.Positive("nic_gbps") * row.Positive("nic_ports_per_gpu");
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
  VisitMeasuredRows(folder / "runs.csv", [&](const MeasuredRow& row) {
    Fields least = row["score_from_bytes"];
    if (least.AtEnd()) return;
    const Scored scored{runs.size(), least.Count("score_from_bytes", 1)};
    runs.push_back(ReadMeasuredRun(row));
    if (!scoredOfId.emplace(runs.back().id, scored).second) {
      least.Fail(fmt::format("{} is repeated, expected one row for a run", Quoted(runs.back().id)));
    }
  });
  VisitMeasuredRows(folder / "points.csv", [&](const MeasuredRow& row) {
    const auto scored = scoredOfId.find(row["run_id"].Word("run_id"));
    if (scored == scoredOfId.end()) return;
    const std::uint64_t bytes = row["size_bytes"].Count("size_bytes");
    if (bytes < scored->second.leastBytes || bytes > mostBytes) return;
    runs[scored->second.index].points.push_back({bytes, row.Positive("time_us")});
  });
  std::erase_if(runs, [](const HardwareRun& run) { return run.points.empty(); });
  return runs;
}

}  // namespace railyard
