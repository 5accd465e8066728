#include "astra/workload/training/training-groups.h"

#include <algorithm>

#include <fmt/core.h>

#include "astra/workload/graph/group-set.h"

namespace railyard {
namespace {

std::uint32_t InnerSize(const SimaiWorkload& workload, const Machine& machine,
                        const SimaiRow& row) {
  if (workload.tp || row.policy.IsTransformer()) {
    const std::uint32_t tp = workload.tp.value_or(1);
    const bool modelIsInner = row.policy.dimensions[Phase::Forward] == Dimensions::Inner;
    return modelIsInner ? tp : machine.ranks / tp;
  }
  const std::uint32_t server = std::min(machine.gpusPerServer, machine.ranks);
  if (machine.ranks % server != 0) {
    throw InputError(workload.Where(row),
                     fmt::format("{} groups GPUs by server, but {} GPUs do not fill servers of {}; "
                                 "expected model_parallel_NPU_group in the header",
                                 row.policy.name, machine.ranks, server));
  }
  return server;
}

GroupShape SuffixShape(const SimaiWorkload& workload, const Machine& machine, const SimaiRow& row,
                       Phase phase) {
  const std::string_view name = GroupNameOf(row.steps[phase], phase);
  const std::uint32_t tp = workload.tp.value_or(1);
  const std::uint32_t dp = machine.ranks / tp;
  const GroupSuffix suffix = row.steps[phase].suffix;
  if (suffix == GroupSuffix::Dp) return {name, dp, tp};
  const bool isContext = suffix == GroupSuffix::Cp;
  const std::uint32_t degree = isContext ? workload.cp : workload.ep;
  if (dp % degree != 0) {
    throw InputError(
        workload.Where(row),
        fmt::format("the row uses {} groups, but {} is {}; expected a divisor of {}, "
                    "which is {} over tp {}",
                    name, isContext ? "cp" : "ep", degree, dp, machine.Describe(), tp));
  }
  if (suffix == GroupSuffix::DpEp) return {name, dp / degree, tp * degree};
  return {name, degree, tp};
}

}  // namespace

std::string Machine::Describe() const {
  return fmt::format("the {}'s {} GPUs", isShare ? "job" : "topology", ranks);
}

std::string_view GroupNameOf(const SimaiStep& step, Phase phase) {
  if (step.suffix == GroupSuffix::Ep) return "EP";
  if (step.suffix == GroupSuffix::DpEp) return "DP_EP";
  if (step.suffix == GroupSuffix::Cp) return "CP";
  return phase == Phase::WeightGradient || step.suffix == GroupSuffix::Dp ? "DP" : kTensorParallel;
}

Dimensions DimensionsOf(const SimaiWorkload& workload, std::uint32_t row, Phase phase) {
  // DLRM's first row is its embedding tables, which are spread over every GPU.
  if (workload.policy.IsDlrm() && row == 0) return Dimensions::All;
  return workload.rows[row].policy.dimensions[phase];
}

void CheckModelParallelSize(const SimaiWorkload& workload, const Machine& machine) {
  const std::uint32_t tp = workload.tp.value_or(1);
  if (machine.ranks % tp == 0) return;
  throw InputError(workload.header, fmt::format("model_parallel_NPU_group is {}, expected a "
                                                "divisor of {}",
                                                tp, machine.Describe()));
}

GroupShape GroupShapeOf(const SimaiWorkload& workload, const Machine& machine, std::uint32_t row,
                        Phase phase) {
  const SimaiRow& source = workload.rows[row];
  const SimaiStep& step = source.steps[phase];
  if (step.suffix != GroupSuffix::None) return SuffixShape(workload, machine, source, phase);

  const std::string_view name = GroupNameOf(step, phase);
  const Dimensions dimensions = DimensionsOf(workload, row, phase);
  if (dimensions == Dimensions::All) return {name, machine.ranks, 1};
  const std::uint32_t inner = InnerSize(workload, machine, source);
  if (dimensions == Dimensions::Inner) return {name, inner, 1};
  return {name, machine.ranks / inner, inner};
}

}  // namespace railyard
