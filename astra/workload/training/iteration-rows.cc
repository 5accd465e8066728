#include "astra/workload/training/iteration-rows.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string_view>
#include <tuple>

#include <fmt/core.h>

namespace railyard {
namespace {

bool NameStartsWith(const SimaiRow& row, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return row.name.starts_with(start); });
}

bool IsEmbedding(const SimaiRow& row) {
  return NameStartsWith(row, {"embedding_layer", "embedding_zero"});
}

bool IsOutput(const SimaiRow& row) {
  return NameStartsWith(row, {"final_column", "final_zero", "embedding_norm", "cross_entropy"});
}

/// One of AICB's, or one that has only gradients to exchange. AICB writes 1 ns for no time.
bool OpensIteration(const SimaiRow& row) {
  const SimaiStep& forward = row.steps[Phase::Forward];
  return NameStartsWith(row, {"grad_", "moe_grad_", "embedding_grads"}) ||
         row.name == "layernorm" || row.name == "norm" ||
         (forward.compute <= kNanosecond && !forward.collective &&
          row.steps[Phase::WeightGradient].collective);
}

bool ClosesIteration(const SimaiRow& row) {
  return NameStartsWith(row, {"embedding_norm", "cross_entropy", "optimizer"});
}

/// The weight gradient may differ, since it may be exchanged after one micro-batch only.
bool IsRepeatOf(const SimaiRow& row, const SimaiRow& first) {
  const auto traffic = [](const SimaiRow& of, Phase phase) {
    return std::tie(of.steps[phase].collective, of.steps[phase].suffix, of.steps[phase].bytes);
  };
  return traffic(row, Phase::Forward) == traffic(first, Phase::Forward) &&
         traffic(row, Phase::InputGradient) == traffic(first, Phase::InputGradient) &&
         (row.name == first.name ||
          row.steps[Phase::Forward].compute == first.steps[Phase::Forward].compute);
}

bool RepeatsForEachMicroBatch(const SimaiWorkload& workload, RowRange body) {
  if (body.Size() % workload.ga != 0) return false;
  const std::uint32_t period = body.Size() / workload.ga;
  for (std::uint32_t row = body.begin + period; row < body.end; ++row) {
    if (!IsRepeatOf(workload.rows[row], workload.rows[row - period])) return false;
  }
  return true;
}

template <typename Leading, typename Trailing>
RowRange Trimmed(const SimaiWorkload& workload, RowRange rows, Leading leads, Trailing trails) {
  while (rows.Size() > 0 && leads(workload.rows[rows.begin])) ++rows.begin;
  while (rows.Size() > 0 && trails(workload.rows[rows.end - 1])) --rows.end;
  return rows;
}

}  // namespace

RowRange IterationRows::MicroBatch(std::uint32_t index) const {
  if (isShared) return body;
  // A file's backward pass ends in its first rows, so those are the last micro-batch.
  const std::uint32_t size = body.Size() / microBatches;
  return {body.end - (index + 1) * size, body.end - index * size};
}

IterationRows DivideRows(const SimaiWorkload& workload, Log& log) {
  std::map<std::string_view, std::uint32_t> rowsOfName;
  for (const SimaiRow& row : workload.rows) ++rowsOfName[row.name];
  const auto isUnique = [&](const SimaiRow& row) { return rowsOfName[row.name] == 1; };
  const auto rows = static_cast<std::uint32_t>(workload.rows.size());
  RowRange body = Trimmed(
      workload, {0, rows},
      [&](const SimaiRow& row) { return isUnique(row) && OpensIteration(row); },
      [&](const SimaiRow& row) { return isUnique(row) && ClosesIteration(row); });

  bool repeats = RepeatsForEachMicroBatch(workload, body);
  const RowRange inner = Trimmed(workload, body, isUnique, isUnique);
  if (!repeats && inner.Size() > 0 && RepeatsForEachMicroBatch(workload, inner)) {
    body = inner;
    repeats = true;
  }
  // Without a pipeline, nothing depends on where a micro-batch ends.
  const bool isShared = !repeats && workload.pp > 1;
  if (isShared) {
    log.Warn(workload.header.Say(
        fmt::format("ga is {0}, but the rows do not repeat {0} times; each micro-batch takes 1/{0} "
                    "of every row's compute and bytes",
                    workload.ga)));
  }
  return {.opening = {0, body.begin},
          .body = body,
          .closing = {body.end, rows},
          .microBatches = repeats || isShared ? workload.ga : 1,
          .isShared = isShared};
}

std::vector<RowRange> LayersOf(const SimaiWorkload& workload, RowRange microBatch) {
  const RowRange inner = Trimmed(workload, microBatch, IsEmbedding, IsOutput);
  if (inner.Size() == 0) return {microBatch};
  const bool vppCountsLayers = workload.vpp > 1 && inner.Size() % workload.vpp == 0;
  const std::uint32_t size = vppCountsLayers ? inner.Size() / workload.vpp : 1;
  std::vector<RowRange> layers;
  for (std::uint32_t row = inner.begin; row < inner.end; row += size) {
    layers.push_back({row, row + size});
  }
  layers.front().begin = microBatch.begin;
  layers.back().end = microBatch.end;
  return layers;
}

bool RunsOnStage(const SimaiRow& row, std::uint32_t stage, std::uint32_t stages) {
  const bool isFirst = stage == 0;
  const bool isLast = stage + 1 == stages;
  if (row.name == "embedding_grads") return isFirst || isLast;
  if (IsEmbedding(row)) return isFirst;
  return isLast || !IsOutput(row);
}

bool IsUpdate(const SimaiRow& row) {
  return NameStartsWith(row, {"optimizer", "grad_param_compute"}) ||
         row.steps[Phase::WeightGradient].collective == CollectiveKind::AllGather;
}

bool GathersWeights(const SimaiRow& row, Phase phase) {
  const SimaiStep& step = row.steps[phase];
  return phase != Phase::WeightGradient && step.collective == CollectiveKind::AllGather &&
         (step.suffix == GroupSuffix::Dp || step.suffix == GroupSuffix::DpEp);
}

}  // namespace railyard
