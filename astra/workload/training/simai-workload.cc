#include "astra/workload/training/simai-workload.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "astra/workload/training/simai-header.h"
#include "common/columns.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr std::size_t kColumns = 12;
constexpr std::uint32_t kMostWorkloadRows = 10'000'000;

constexpr auto kCollectiveWords = std::to_array<std::pair<std::string_view, CollectiveKind>>({
    {"ALLREDUCE", CollectiveKind::AllReduce},
    {"ALLGATHER", CollectiveKind::AllGather},
    {"REDUCESCATTER", CollectiveKind::ReduceScatter},
    {"ALLTOALL", CollectiveKind::AllToAll},
    {"BROADCAST", CollectiveKind::Broadcast},
});

constexpr auto kSuffixWords = std::to_array<std::pair<std::string_view, GroupSuffix>>({
    {"", GroupSuffix::None},
    {"_EP", GroupSuffix::Ep},
    {"_DP_EP", GroupSuffix::DpEp},
    {"_CP", GroupSuffix::Cp},
    {"_DP", GroupSuffix::Dp},
});

struct StepColumns {
  std::string_view compute;
  std::string_view collective;
  std::string_view bytes;
};

constexpr ByPhase<StepColumns> kStepColumns{{{
    {"column 3 (forward compute, ns)", "column 4", "column 5 (forward bytes)"},
    {"column 6 (input-gradient compute, ns)", "column 7", "column 8 (input-gradient bytes)"},
    {"column 9 (weight-gradient compute, ns)", "column 10", "column 11 (weight-gradient bytes)"},
}}};

std::vector<std::string> CollectiveSpellings() {
  std::vector<std::string> spellings = {"NONE"};
  for (const auto& collective : kCollectiveWords) {
    for (const auto& suffix : kSuffixWords) {
      spellings.push_back(fmt::format("{}{}", collective.first, suffix.first));
    }
  }
  return spellings;
}

bool LooksLikeRow(const Fields& line) {
  return line.Left() >= kColumns && ParseNumber(line.Words()[1]) && !ParseNumber(line.Words()[3]);
}

/// Reads rows, and keeps what is doubtful in them for one warning each.
class RowReader {
 public:
  explicit RowReader(const SimaiPolicy& policy) : m_policy(policy) {}

  SimaiRow Read(Fields line) {
    const std::size_t columns = m_policy.namedByRow ? kColumns + 1 : kColumns;
    if (line.Left() != columns) line = WithUnitsJoined(std::move(line));
    if (DropNoteAfter(columns, line) && !m_firstNote) m_firstNote = line.Where();
    if (line.Left() != columns) {
      line.Fail(fmt::format("the row has {} columns, expected {}{}", line.Left(), columns,
                            m_policy.namedByRow ? ", the last naming the row's policy" : ""));
    }
    SimaiRow row{.name = line.Word("the name"), .line = line.Where().line, .policy = m_policy};
    ReadDependency(line);
    for (const Phase phase : kPhases) row.steps[phase] = ReadStep(line, kStepColumns[phase]);
    row.updateDelay = line.Duration("column 12 (delay after a collective, ns)", kNanosecond);
    if (m_policy.namedByRow) row.policy = ReadSimaiPolicy(line, "column 13 (the row's policy)");
    if (row.policy.namedByRow) {
      line.Fail(fmt::format("column 13 is {}, expected any other policy", row.policy.name));
    }
    return row;
  }

  void Warn(Log& log) const {
    if (m_misspellings == 1) log.Warn(m_firstMisspelling);
    if (m_misspellings > 1) {
      log.Warn(fmt::format("{}; the file has {} unknown collectives in all", m_firstMisspelling,
                           m_misspellings));
    }
    if (m_firstNote) log.Warn(m_firstNote->Say("words after a row's last column are ignored"));
    if (m_firstDependency) {
      log.Warn(m_firstDependency->Say("column 2 is ignored, as in SimAI: rows run in file order"));
    }
  }

 private:
  void ReadDependency(Fields& line) {
    constexpr double kLastRow = std::numeric_limits<std::uint32_t>::max();
    const bool given = line.Number("column 2 (dependency)", -1, kLastRow) != -1;
    if (given && !m_firstDependency) m_firstDependency = line.Where();
  }

  SimaiStep ReadStep(Fields& line, const StepColumns& columns) {
    SimaiStep step;
    step.compute = line.Duration(columns.compute, kNanosecond);
    ReadCollective(line, columns.collective, step);
    step.bytes = line.Bytes(columns.bytes);
    return step;
  }

  void ReadCollective(Fields& line, std::string_view column, SimaiStep& step) {
    const std::string word = line.Word(column);
    const std::string upper = ToUpper(word);
    if (upper == "NONE") return;
    for (const auto& [name, kind] : kCollectiveWords) {
      if (!upper.starts_with(name)) continue;
      for (const auto& [ending, suffix] : kSuffixWords) {
        if (std::string_view(upper).substr(name.size()) != ending) continue;
        step.collective = kind;
        step.suffix = suffix;
        return;
      }
      line.Fail(fmt::format("{0} is {1}, expected {2}, {2}_EP or {2}_DP_EP (or _CP or _DP)", column,
                            Quoted(word), name));
    }
    if (ParseNumber(word)) {
      line.Fail(fmt::format("{} is {}, expected a collective or NONE", column, Quoted(word)));
    }
    if (m_misspellings++ > 0) return;
    m_firstMisspelling =
        line.Where().Say(fmt::format("unknown collective {}{} sends nothing, as in SimAI",
                                     Quoted(word), SuggestSpelling(upper, CollectiveSpellings())));
  }

  SimaiPolicy m_policy;
  std::size_t m_misspellings = 0;
  std::string m_firstMisspelling;
  std::optional<Location> m_firstDependency;
  std::optional<Location> m_firstNote;
};

/// Notes may follow the rows, but further rows there suggest a count that was not updated.
void WarnOfSurplusRows(TextReader& reader, std::uint32_t declared, Log& log) {
  std::size_t surplus = 0;
  Location first;
  while (const std::optional<Fields> line = reader.NextLine()) {
    if (LooksLikeRow(*line) && surplus++ == 0) first = line->Where();
  }
  if (surplus == 0) return;
  log.Warn(
      first.Say(fmt::format("the row count is {} but the file holds {}; the rows from here on "
                            "are ignored, as in SimAI",
                            declared, declared + surplus)));
}

template <typename Table, typename Meaning>
std::string_view WordFor(const Table& table, Meaning meaning) {
  const auto means = [&](const auto& entry) { return entry.second == meaning; };
  return std::find_if(table.begin(), table.end(), means)->first;
}

std::string FormatStep(const SimaiStep& step) {
  return fmt::format("{}\t{}{}\t{}", step.compute / kNanosecond,
                     step.collective ? WordFor(kCollectiveWords, *step.collective) : "NONE",
                     WordFor(kSuffixWords, step.suffix), step.bytes);
}

}  // namespace

SimaiWorkload ReadSimaiWorkload(TextReader& reader, Log& log) {
  SimaiWorkload workload = ReadSimaiHeader(reader.RequireLine("the parallelism policy"), log);
  Fields countLine = reader.RequireLine("the row count");
  const std::uint32_t declared = countLine.Count32("the row count", 1, kMostWorkloadRows);

  RowReader rows(workload.policy);
  while (workload.rows.size() < declared) {
    std::optional<Fields> line = reader.NextLine();
    if (!line) {
      countLine.Fail(
          fmt::format("the row count is {} but the file holds {}", declared, workload.rows.size()));
    }
    workload.rows.push_back(rows.Read(std::move(*line)));
  }
  CheckRowsOfHeader(workload);
  rows.Warn(log);
  WarnOfSurplusRows(reader, declared, log);
  return workload;
}

std::string FormatSimaiWorkload(const SimaiWorkload& workload) {
  std::string text = fmt::format(
      "{} model_parallel_NPU_group: {} ep: {} pp: {} vpp: {} ga: {} all_gpus: {} checkpoints: 0 "
      "checkpoint_initiates: 0 pp_comm: {}",
      workload.policy.name, workload.tp.value_or(1), workload.ep, workload.pp, workload.vpp,
      workload.ga, workload.allGpus.value_or(0), workload.ppBytes);
  if (workload.cp > 1) text += fmt::format(" cp: {}", workload.cp);
  text += fmt::format("\n{}\n", workload.rows.size());
  for (const SimaiRow& row : workload.rows) {
    text += row.name + "\t-1";
    for (const SimaiStep& step : row.steps.values) text += '\t' + FormatStep(step);
    text += fmt::format("\t{}\n", row.updateDelay / kNanosecond);
  }
  return text;
}

}  // namespace railyard
