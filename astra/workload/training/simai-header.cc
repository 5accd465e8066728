#include "astra/workload/training/simai-header.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/columns.h"
#include "common/words.h"

namespace railyard {
namespace {

struct HeaderField {
  std::string_view key;
  Fields& fields;
  SimaiWorkload& workload;
  Log& log;

  void Warn(std::string_view message) const { log.Warn(fields.Where().Say(message)); }

  /// AICB writes 0 for a degree that it has rounded down.
  std::uint32_t Degree() const {
    const std::uint32_t degree = fields.Count32(key);
    if (degree == 0) Warn(fmt::format("{} is 0, and is taken as 1", key));
    return std::max(degree, 1U);
  }

  std::set<std::uint32_t> RowList() const {
    const std::uint32_t count = fields.Count32(key);
    std::set<std::uint32_t> rows;
    for (std::uint32_t i = 0; i < count; ++i) {
      rows.insert(fields.Count32(fmt::format("row {} of the {} {}", i + 1, count, key)));
    }
    if (rows.empty() || workload.policy.loop == LoopShape::Recomputing) return rows;
    WarnOfNoEffect();
    return {};
  }

  void WarnOfNoEffect() const {
    Warn(fmt::format("{} has no effect under {}", key, workload.policy.name));
  }
};

void ReadLongExpertKey(const HeaderField& field) {
  field.workload.ep = field.Degree();
  field.Warn(fmt::format("{} is taken as ep; SimAI ignores it", field.key));
}

void ReadLastBottomLayer(const HeaderField& field) {
  const std::uint32_t row = field.fields.Count32(field.key);
  if (field.workload.policy.IsDlrm()) {
    field.workload.dlrmLastBottomLayer = row;
  } else {
    field.WarnOfNoEffect();
  }
}

struct HeaderKey {
  std::string_view name;
  void (*read)(const HeaderField&);
};

constexpr auto kHeaderKeys = std::to_array<HeaderKey>({
    {"model_parallel_NPU_group",
     [](const HeaderField& f) { f.workload.tp = f.fields.Count32(f.key, 1); }},
    {"ep", [](const HeaderField& f) { f.workload.ep = f.Degree(); }},
    {"expert_parallel_npu_group", ReadLongExpertKey},
    {"cp", [](const HeaderField& f) { f.workload.cp = f.Degree(); }},
    {"pp", [](const HeaderField& f) { f.workload.pp = f.Degree(); }},
    {"vpp", [](const HeaderField& f) { f.workload.vpp = f.Degree(); }},
    {"ga", [](const HeaderField& f) { f.workload.ga = f.Degree(); }},
    {"all_gpus", [](const HeaderField& f) { f.workload.allGpus = f.fields.Count32(f.key); }},
    {"pp_comm", [](const HeaderField& f) { f.workload.ppBytes = f.fields.Bytes(f.key); }},
    {"checkpoints", [](const HeaderField& f) { f.workload.checkpoints = f.RowList(); }},
    {"checkpoint_initiates",
     [](const HeaderField& f) { f.workload.checkpointInitiates = f.RowList(); }},
    {"DLRM_LAST_BOTTOM_LAYER", ReadLastBottomLayer},
    // AICB marks its inference workloads with this.
    {"mode", [](const HeaderField& f) { f.workload.isInference = f.fields.Word(f.key) != "0"; }},
});

void SkipUnknownKey(const std::string& word, Fields& fields, Log& log) {
  std::vector<std::string> names;
  names.reserve(kHeaderKeys.size());
  for (const HeaderKey& key : kHeaderKeys) names.emplace_back(key.name);
  log.Warn(fields.Where().Say(fmt::format("unknown header key {}{} is ignored", Quoted(word),
                                          SuggestSpelling(word, names))));
  while (ParseNumber(fields.Peek())) fields.Word(word);
}

void CheckRowExists(const SimaiWorkload& workload, std::string_view key, std::uint32_t row) {
  if (row < workload.rows.size()) return;
  throw InputError(workload.header, fmt::format("{} names row {}, expected a row from 0 to {}", key,
                                                row, workload.rows.size() - 1));
}

}  // namespace

SimaiWorkload ReadSimaiHeader(const Fields& line, Log& log) {
  // Files have "pp_comm: 0" and "pp_comm 0", and people also type "ep:8" and "ep=8".
  Fields fields = SplitAlsoAt(line, ":=");
  SimaiWorkload workload;
  workload.header = line.Where();
  workload.policy = ReadSimaiPolicy(fields, "the parallelism policy");
  std::set<std::string_view> seen;
  // ASTRA-sim's and Chakra's text workloads give this with no key.
  if (workload.policy.IsDlrm() && StartsAsNumber(fields.Peek())) {
    ReadLastBottomLayer({*seen.insert("DLRM_LAST_BOTTOM_LAYER").first, fields, workload, log});
  }
  while (!fields.AtEnd()) {
    const std::string word = fields.Word("a header key");
    const auto* key = std::find_if(kHeaderKeys.begin(), kHeaderKeys.end(), [&](const auto& known) {
      return EqualsIgnoringCase(word, known.name);
    });
    if (key == kHeaderKeys.end()) {
      SkipUnknownKey(word, fields, log);
      continue;
    }
    const HeaderField field{key->name, fields, workload, log};
    if (!seen.insert(key->name).second) {
      field.Warn(fmt::format("{} is given twice; the last one counts", key->name));
    }
    key->read(field);
  }
  return workload;
}

void CheckRowsOfHeader(const SimaiWorkload& workload) {
  CheckRowExists(workload, "DLRM_LAST_BOTTOM_LAYER", workload.dlrmLastBottomLayer);
  for (const std::uint32_t row : workload.checkpoints) CheckRowExists(workload, "checkpoints", row);
  for (const std::uint32_t row : workload.checkpointInitiates) {
    CheckRowExists(workload, "checkpoint_initiates", row);
    if (workload.checkpoints.empty() || *workload.checkpoints.begin() > row) {
      throw InputError(workload.header,
                       fmt::format("checkpoint_initiates names row {}, expected a row at or after "
                                   "one of the checkpoints",
                                   row));
    }
  }
}

}  // namespace railyard
