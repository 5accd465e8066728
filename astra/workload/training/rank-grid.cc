#include "astra/workload/training/rank-grid.h"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

bool HoldsAxis(const std::vector<Axis>& axes, Axis axis) {
  return std::find(axes.begin(), axes.end(), axis) != axes.end();
}

bool UsesExpertGroups(const SimaiWorkload& workload) {
  return std::any_of(workload.rows.begin(), workload.rows.end(), [](const SimaiRow& row) {
    return std::any_of(row.steps.values.begin(), row.steps.values.end(), [](const SimaiStep& step) {
      return step.bytes > 0 && (step.suffix == GroupSuffix::Ep || step.suffix == GroupSuffix::DpEp);
    });
  });
}

}  // namespace

RankOrder ReadRankOrder(Fields& fields, std::string_view what) {
  const std::string word = fields.Word(what);
  std::vector<Axis> axes;
  for (const std::string& name : Split(word, '-')) {
    const std::size_t axis =
        Fields({name}, fields.Where())
            .Choice(fmt::format("a part of {}", what), {"tp", "cp", "ep", "dp", "pp"});
    axes.push_back(static_cast<Axis>(axis));
  }
  for (const Axis axis : {Axis::Cp, Axis::Ep}) {
    if (!HoldsAxis(axes, axis)) axes.insert(std::find(axes.begin(), axes.end(), Axis::Dp), axis);
  }
  RankOrder order = kMegatronOrder;
  if (!std::is_permutation(axes.begin(), axes.end(), order.begin(), order.end())) {
    fields.Fail(fmt::format("{} is {}, expected tp, dp and pp once each, as in tp-cp-ep-dp-pp",
                            what, Quoted(word)));
  }
  std::copy(axes.begin(), axes.end(), order.begin());
  return order;
}

RankGrid::RankGrid(const SimaiWorkload& workload, const Machine& machine, const RankOrder& order)
    : m_order(order) {
  CheckModelParallelSize(workload, machine);
  const std::uint32_t tp = workload.tp.value_or(1);
  if (machine.ranks / tp % (std::uint64_t{workload.pp} * workload.cp) != 0) {
    throw InputError(workload.header,
                     fmt::format("tp is {}, cp {} and pp {}; expected their product to divide {}",
                                 tp, workload.cp, workload.pp, machine.Describe()));
  }
  const std::uint32_t dp = machine.ranks / tp / workload.pp / workload.cp;
  std::uint32_t ep = UsesExpertGroups(workload) ? workload.ep : 1;
  m_expertsSpanContext = dp % ep != 0 && ep % workload.cp == 0;
  if (m_expertsSpanContext) ep /= workload.cp;
  if (dp % ep != 0) {
    throw InputError(
        workload.header,
        fmt::format("ep is {}; expected a divisor of {}, which is {} over tp {} and pp {}",
                    workload.ep, dp * workload.cp, machine.Describe(), tp, workload.pp));
  }
  m_sizes = {tp, workload.cp, ep, dp / ep, workload.pp};
}

std::uint32_t RankGrid::StageOf(std::uint32_t rank) const {
  return rank / StrideOf(Axis::Pp) % SizeOf(Axis::Pp);
}

GroupSet RankGrid::Groups(std::string_view name, std::uint32_t stage) const {
  const Axes within = AxesOf(name);
  Axes across = {Axis::Tp, Axis::Cp, Axis::Ep, Axis::Dp};
  std::erase_if(across, [&](Axis axis) { return HoldsAxis(within, axis); });
  const std::vector<std::uint32_t> firstGroup = Along(within);
  std::vector<std::vector<std::uint32_t>> groups;
  for (const std::uint32_t offset : Along(across)) {
    for (std::uint32_t& member : groups.emplace_back(firstGroup)) {
      member += offset + stage * StrideOf(Axis::Pp);
    }
  }
  return GroupSet::Listed(std::string(name), std::move(groups));
}

GroupSet RankGrid::Pairs(std::uint32_t from, std::uint32_t to) const {
  const std::uint32_t stride = StrideOf(Axis::Pp);
  std::vector<std::vector<std::uint32_t>> pairs;
  for (const std::uint32_t rank : Along({Axis::Tp, Axis::Cp, Axis::Ep, Axis::Dp})) {
    pairs.push_back({rank + from * stride, rank + to * stride});
  }
  GroupSet set = GroupSet::Listed(std::string(kPipelineParallel), std::move(pairs));
  // Megatron batches its sends on the whole pipeline's group.
  set.SetCommunicator(Along({Axis::Pp}));
  return set;
}

std::uint32_t RankGrid::StrideOf(Axis axis) const {
  std::uint32_t stride = 1;
  for (std::size_t i = 0; m_order.at(i) != axis; ++i) stride *= SizeOf(m_order.at(i));
  return stride;
}

RankGrid::Axes RankGrid::AxesOf(std::string_view group) const {
  using enum Axis;
  if (group == kTensorParallel) return {Tp};
  if (group == "CP") return {Cp};
  if (group == "EP") return m_expertsSpanContext ? Axes{Cp, Ep} : Axes{Ep};
  if (group == "DP_EP") return m_expertsSpanContext ? Axes{Dp} : Axes{Cp, Dp};
  return {Cp, Ep, Dp};
}

std::vector<std::uint32_t> RankGrid::Along(const Axes& axes) const {
  std::vector<std::uint32_t> ranks = {0};
  for (const Axis axis : m_order) {
    if (!HoldsAxis(axes, axis)) continue;
    const std::size_t inner = ranks.size();
    const std::uint32_t stride = StrideOf(axis);
    for (std::size_t i = inner; i < inner * SizeOf(axis); ++i) {
      ranks.push_back(ranks[i - inner] + stride);
    }
  }
  return ranks;
}

}  // namespace railyard
