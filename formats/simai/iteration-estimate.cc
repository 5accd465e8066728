#include "formats/simai/iteration-estimate.h"

#include <cmath>

#include <fmt/core.h>

#include "astra/workload/training/training-loop.h"

namespace railyard {
namespace {

/// Whole nanoseconds, as SimAI counts.
Picoseconds FromNanoseconds(double nanoseconds, const Location& where) {
  if (nanoseconds * kNanosecond <= static_cast<double>(kClockRange)) {
    return static_cast<Picoseconds>(nanoseconds) * kNanosecond;
  }
  throw InputError(where, fmt::format("the iteration would last over {}; expected sizes in bytes, "
                                      "times in ns and bandwidths in GiB/s",
                                      FormatDuration(kClockRange)));
}

double ToNanoseconds(Picoseconds time) {
  return static_cast<double>(time) / kNanosecond;
}

/// What remains after overlap, in SimAI's single precision.
double Unhidden(double time, float overlap) {
  return std::floor(static_cast<float>(time) * (1 - overlap));
}

PhaseTimes& PhaseOf(LayerTimes& layer, Phase phase) {
  if (phase == Phase::Forward) return layer.forward;
  return phase == Phase::InputGradient ? layer.inputGradient : layer.weightGradient;
}

/// Adds up the rows of one workload.
class Estimator {
 public:
  Estimator(const SimaiWorkload& workload, const Parallelism& parallelism, CollectiveCost& cost,
            const Overlaps& overlaps, Log& log)
      : m_workload(workload),
        m_parallelism(parallelism),
        m_cost(cost),
        m_overlaps(overlaps),
        m_log(log) {}

  LayerTable Run() {
    for (const SimaiRow& row : m_workload.rows) m_table.layers.push_back({.name = row.name});
    AddCompute();
    for (std::size_t i = 0; i < m_workload.rows.size(); ++i) {
      for (const Phase phase : kPhases) AddCollective(m_workload.rows[i], phase, m_table.layers[i]);
    }
    AddPipeline();
    return std::move(m_table);
  }

 private:
  /// Follows the policy, which may repeat or leave out a step's compute.
  void AddCompute() {
    const TrainingLoop loop = UnrollTrainingLoop(m_workload);
    for (TaskId id = 0; id < loop.program.Size(); ++id) {
      const Task& task = loop.program[id].task;
      if (task.kind != TaskKind::Compute) continue;
      const StepId step = loop.stepOfTask[id];
      PhaseOf(m_table.layers[step.row], step.phase).compute += task.duration;
      Book(m_table.compute, task.duration, m_workload.Where(m_workload.rows[step.row]));
    }
  }

  void AddCollective(const SimaiRow& row, Phase phase, LayerTimes& layer) {
    PhaseTimes& times = PhaseOf(layer, phase);
    times.bytes = row.steps[phase].bytes;
    if (row.steps[phase].collective == CollectiveKind::Broadcast && times.bytes > 0) {
      m_log.Warn(Location{m_workload.header.source}.Say("BROADCAST costs nothing, as in SimAI"));
    }
    if (const auto collective = CollectiveOf(m_workload, row, phase, m_parallelism)) {
      times.communication = FromNanoseconds(m_cost.Nanoseconds(*collective), collective->where);
      times.busFactor = BusFactor(collective->kind, collective->ranks);
      const auto [overlap, account] = AccountOf(row, phase);
      times.exposed =
          FromNanoseconds(Unhidden(ToNanoseconds(times.communication), overlap), collective->where);
      Book(*account, times.exposed, collective->where);
      m_table.exposed += times.exposed;
    }
    if (row.name == "embedding_layer") return;
    m_stageNanoseconds += ToNanoseconds(times.compute);
    if (phase != Phase::WeightGradient) m_stageNanoseconds += ToNanoseconds(times.communication);
  }

  /// SimAI books a row's input gradient under the group of its forward collective.
  std::pair<float, Picoseconds*> AccountOf(const SimaiRow& row, Phase phase) {
    if (phase == Phase::WeightGradient) {
      const bool isDpEp = row.steps[phase].suffix == GroupSuffix::DpEp;
      return {m_overlaps.dp, isDpEp ? &m_table.exposedDpEp : &m_table.exposedDp};
    }
    if (row.steps[Phase::Forward].suffix == GroupSuffix::Ep) {
      return {m_overlaps.ep, &m_table.exposedEp};
    }
    return {m_overlaps.tp, &m_table.exposedTp};
  }

  void AddPipeline() {
    const Location& where = m_workload.header;
    const double stagePasses = static_cast<double>(m_workload.ga) * m_workload.vpp;
    Book(m_table.bubble,
         FromNanoseconds(m_stageNanoseconds * (m_workload.pp - 1) / stagePasses, where), where);
    if (m_workload.ppBytes == 0 || m_overlaps.pp == 1) return;
    if (m_workload.pp == 1) m_log.Warn(where.Say("pp is 1, yet pp_comm counts, as in SimAI"));
    const double gib = 2 * stagePasses * static_cast<double>(m_workload.ppBytes) / kBytesPerGib;
    const double microseconds = std::floor(gib / m_cost.PipelineGibPerSecond() * 1e6);
    Book(m_table.exposedPp, FromNanoseconds(Unhidden(microseconds, m_overlaps.pp) * 1000, where),
         where);
  }

  void Book(Picoseconds& account, Picoseconds time, const Location& where) {
    account += time;
    m_table.total += time;
    FromNanoseconds(ToNanoseconds(m_table.total), where);  // keeps the sums in range
  }

  const SimaiWorkload& m_workload;
  const Parallelism& m_parallelism;
  CollectiveCost& m_cost;
  Overlaps m_overlaps;
  Log& m_log;
  LayerTable m_table;
  /// The work of one pipeline stage, of which the bubble is a share.
  double m_stageNanoseconds = 0;
};

}  // namespace

Parallelism ParallelismOf(const SimaiWorkload& workload, const Machine& machine, Log& log) {
  const std::uint32_t tp = workload.tp.value_or(1);
  const std::uint64_t replica = std::uint64_t{tp} * workload.pp;
  if (replica > machine.ranks) {
    throw InputError(workload.header,
                     fmt::format("tp {} and pp {} need {} GPUs, but there are {}; expected a "
                                 "larger -g",
                                 tp, workload.pp, replica, machine.ranks));
  }
  if (machine.ranks % replica != 0) {
    log.Warn(workload.header.Say(fmt::format("tp {} and pp {} leave {} of the {} GPUs unused", tp,
                                             workload.pp, machine.ranks % replica, machine.ranks)));
  }
  return {.gpus = machine.ranks,
          .gpusPerServer = machine.gpusPerServer,
          .tp = tp,
          .pp = workload.pp,
          .ep = workload.ep,
          .dp = static_cast<std::uint32_t>(machine.ranks / replica)};
}

std::optional<RowCollective> CollectiveOf(const SimaiWorkload& workload, const SimaiRow& row,
                                          Phase phase, const Parallelism& parallelism) {
  const SimaiStep& step = row.steps[phase];
  if (!step.collective || step.collective == CollectiveKind::Broadcast || step.bytes == 0) {
    return std::nullopt;
  }
  const bool isEp = step.suffix == GroupSuffix::Ep;
  const bool isDpEp = step.suffix == GroupSuffix::DpEp;
  RowCollective collective{
      .kind = *step.collective, .bytes = step.bytes, .where = workload.Where(row)};
  // SimAI takes the size of the group from the column, whatever the group.
  if (phase == Phase::WeightGradient) {
    collective.group = GroupKind::Dp;
    collective.ranks = isDpEp ? parallelism.dp / parallelism.ep : parallelism.dp;
  } else {
    collective.ranks = isEp ? parallelism.ep : parallelism.tp;
  }
  // Context-parallel ranks lie as data-parallel ones do, and are priced as they are.
  if (step.suffix == GroupSuffix::Cp || step.suffix == GroupSuffix::Dp) {
    collective.group = GroupKind::Dp;
    collective.ranks = step.suffix == GroupSuffix::Cp ? workload.cp : parallelism.dp;
  }
  if (isEp) collective.group = GroupKind::Ep;
  if (isDpEp) collective.group = GroupKind::DpEp;
  if (collective.ranks == 0) {
    throw InputError(collective.where,
                     fmt::format("the row uses DP_EP groups, but ep is {} and dp only {}; "
                                 "expected a larger -g",
                                 parallelism.ep, parallelism.dp));
  }
  return collective.ranks > 1 ? std::optional(collective) : std::nullopt;
}

LayerTable EstimateIteration(const SimaiWorkload& workload, const Parallelism& parallelism,
                             CollectiveCost& cost, const Overlaps& overlaps, Log& log) {
  return Estimator(workload, parallelism, cost, overlaps, log).Run();
}

JobRecord SummariseEstimate(const LayerTable& table, std::uint32_t gpus) {
  return {.complete = true,
          .ranks = gpus,
          .time = table.total,
          .compute = table.compute,
          .exposedCommunication = table.exposed + table.exposedPp,
          .exposedByGroup = {{"DP", table.exposedDp},
                             {"DP_EP", table.exposedDpEp},
                             {"EP", table.exposedEp},
                             {"PP", table.exposedPp},
                             {"TP", table.exposedTp}},
          .bubble = table.bubble};
}

}  // namespace railyard
