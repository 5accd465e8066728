#include "astra/system/layer-times.h"

#include <algorithm>

namespace railyard {
namespace {

PhaseTimes& TimesOf(LayerTable& table, StepId step) {
  constexpr ByPhase<PhaseTimes LayerTimes::*> kColumnOfPhase{
      {&LayerTimes::forward, &LayerTimes::inputGradient, &LayerTimes::weightGradient}};
  return table.layers[step.row].*kColumnOfPhase[step.phase];
}

/// SimAI's busbw column takes its group size from the header and the column, not from the run.
std::uint32_t ReportedGroupSize(const SimaiWorkload& workload, StepId step,
                                const TrainingGraph& training, const Operation& operation) {
  const GroupSet& simulated = training.graph.groupSets[operation.groupSet];
  const std::uint32_t simulatedSize = simulated.RankCount() / simulated.GroupCount();
  const GroupSuffix suffix = workload.rows[step.row].steps[step.phase].suffix;
  const bool simaiKnowsGroup = suffix != GroupSuffix::Cp && suffix != GroupSuffix::Dp;
  if (training.isPipeline || !simaiKnowsGroup) return simulatedSize;
  if (!workload.policy.IsTransformer() || !workload.allGpus) return simulatedSize;
  const std::uint32_t tp = workload.tp.value_or(1);
  if (step.phase != Phase::WeightGradient) return suffix == GroupSuffix::Ep ? workload.ep : tp;
  const std::uint32_t dp = *workload.allGpus / tp / workload.pp;
  const std::uint32_t size = suffix == GroupSuffix::DpEp ? dp / workload.ep : dp;
  return size == 0 ? simulatedSize : size;
}

void AddTasks(const SimaiWorkload& workload, const TrainingGraph& training,
              const std::vector<TaskTimes>& tasks, Picoseconds lastEnd, LayerTable& table) {
  const Program& program = training.graph.ProgramOf(0);
  for (TaskId id = 0; id < tasks.size(); ++id) {
    const Task& task = program[id % program.Size()].task;
    const auto& [start, end, exposed, bubble] = tasks[id];
    if (!start || task.kind == TaskKind::Barrier) continue;
    const StepId step = training.stepOfTask[id % program.Size()];
    PhaseTimes& times = TimesOf(table, step);
    if (task.kind == TaskKind::Compute) {
      times.compute += std::max<Picoseconds>(end.value_or(lastEnd) - *start, 0);
      continue;
    }
    const Operation& operation = training.graph.operations[task.operation];
    if (!end || !operation.Runs()) continue;
    if (operation.joinsStages) {
      table.exposedPp += exposed;
      table.bubble += bubble;
      continue;
    }
    times.communication += *end - *start;
    times.exposed += exposed;
    times.busFactor =
        BusFactor(operation.kind, ReportedGroupSize(workload, step, training, operation));
  }
}

/// The layout has no column for context parallelism, which goes with TP.
Picoseconds& ExposedTotalOf(LayerTable& table, std::string_view group) {
  if (group == "DP") return table.exposedDp;
  if (group == "DP_EP") return table.exposedDpEp;
  return group == "EP" ? table.exposedEp : table.exposedTp;
}

void AddPipelineTotals(const SimaiWorkload& workload, LayerTable& table) {
  for (std::uint32_t row = 0; row < table.layers.size(); ++row) {
    for (const Phase phase : kPhases) {
      const PhaseTimes& times = TimesOf(table, {row, phase});
      table.compute += times.compute;
      ExposedTotalOf(table, GroupNameOf(workload.rows[row].steps[phase], phase)) += times.exposed;
    }
  }
  table.exposed = table.total - table.compute - table.bubble;
}

void AddSimaiTotals(const SimaiWorkload& workload, LayerTable& table) {
  Picoseconds stageTime = 0;
  for (std::size_t i = 0; i < table.layers.size(); ++i) {
    const auto& [name, forward, weightGradient, inputGradient] = table.layers[i];
    const ByPhase<SimaiStep>& steps = workload.rows[i].steps;
    const Picoseconds compute = forward.compute + inputGradient.compute + weightGradient.compute;
    const Picoseconds modelExposed = forward.exposed + inputGradient.exposed;
    // SimAI books a row's input gradient under the group of its forward collective.
    const bool forwardIsEp = steps[Phase::Forward].suffix == GroupSuffix::Ep;
    const bool weightsAreDpEp = steps[Phase::WeightGradient].suffix == GroupSuffix::DpEp;
    (forwardIsEp ? table.exposedEp : table.exposedTp) += modelExposed;
    (weightsAreDpEp ? table.exposedDpEp : table.exposedDp) += weightGradient.exposed;
    table.compute += compute;
    if (name != "embedding_layer") stageTime += compute + modelExposed;
  }
  table.exposed = table.total - table.compute;
  const double bubble =
      static_cast<double>(stageTime) * (workload.pp - 1) / workload.ga / workload.vpp;
  table.bubble = static_cast<Picoseconds>(std::min(bubble, static_cast<double>(kClockRange)));
}

}  // namespace

LayerTable TabulateLayers(const SimaiWorkload& workload, const TrainingGraph& training,
                          const std::vector<TaskTimes>& tasks, Interval run) {
  const std::size_t tasksPerIteration = training.graph.ProgramOf(0).Size();
  const std::size_t iterations = tasks.size() / tasksPerIteration;
  LayerTable table;
  for (std::uint32_t row = 0; row < workload.rows.size(); ++row) {
    table.layers.push_back({.name = workload.rows[row].name});
    for (const Phase phase : kPhases) {
      TimesOf(table, {row, phase}).bytes =
          iterations * (training.isPipeline ? workload.rows[row].steps[phase].bytes
                                            : SimulatedBytes(workload, {row, phase}));
    }
  }
  const Picoseconds end = tasks.back().end.value_or(run.end);
  const TaskTimes& passEnd = tasks[tasks.size() - tasksPerIteration + training.passEnd];
  table.total = end - run.begin;
  table.passEnd = passEnd.end.value_or(end) - run.begin;
  AddTasks(workload, training, tasks, end, table);
  (training.isPipeline ? AddPipelineTotals : AddSimaiTotals)(workload, table);
  return table;
}

}  // namespace railyard
