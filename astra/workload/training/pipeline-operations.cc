#include "astra/workload/training/pipeline-operations.h"

#include <algorithm>
#include <string>
#include <utility>

namespace railyard {
namespace {

bool IsExpertExchange(const SimaiStep& step) {
  return step.collective == CollectiveKind::AllToAll && step.suffix == GroupSuffix::Ep;
}

std::vector<std::uint32_t> CountExchangesBefore(const SimaiWorkload& workload,
                                                const IterationRows& rows) {
  std::vector<std::uint32_t> before(workload.rows.size());
  const std::uint32_t period = rows.MicroBatch(0).Size();
  std::uint32_t count = 0;
  for (std::uint32_t row = rows.body.begin; row < rows.body.end; ++row) {
    if ((row - rows.body.begin) % period == 0) count = 0;
    before[row] = count;
    const auto& steps = workload.rows[row].steps.values;
    if (std::any_of(steps.begin(), steps.end(), IsExpertExchange)) ++count;
  }
  return before;
}

}  // namespace

PipelineOperations::PipelineOperations(const SimaiWorkload& workload, const IterationRows& rows,
                                       const RankGrid& grid, const PipelineOptions& options,
                                       std::uint64_t seed, TaskGraph& graph, Log& log)
    : m_workload(workload),
      m_grid(grid),
      m_chunks(options.chunks),
      m_graph(graph),
      m_log(log),
      m_skew(options.expertSkew, seed),
      m_exchangesBefore(CountExchangesBefore(workload, rows)) {}

std::uint32_t PipelineOperations::AddCollective(std::uint32_t stage, StepId step,
                                                std::uint64_t bytes) {
  const SimaiRow& row = m_workload.rows[step.row];
  const std::string_view group = GroupNameOf(row.steps[step.phase], step.phase);
  Operation operation = OperationOf(m_workload, step);
  operation.bytes = bytes;
  operation.groupSet = GroupSetOf(group, stage);
  operation.stage = stage;
  // It queues with the gradients, so that a prefetch does not hold up the layer that is running.
  if (GathersWeights(row, step.phase)) operation.stream = kWeightGradientStream;
  const GroupSet& groups = m_graph.groupSets[operation.groupSet];
  const std::uint32_t ranks = groups.RankCount() / groups.GroupCount();
  if (bytes == 0) {
    operation.skipReason = "its size is zero";
  } else if (ranks == 1) {
    operation.skipReason = "its group has one rank";
    if (group == kTensorParallel && !std::exchange(m_warnedOfTpOfOne, true)) {
      m_log.Warn(m_workload.Where(row).Say(
          "tp is 1, so the collectives of columns 4 and 7 send nothing unless they have a suffix"));
    }
  } else if (IsExpertExchange(row.steps[step.phase])) {
    // Exchanges come in pairs, there and back, and gradients go the opposite way.
    const std::uint32_t before = m_exchangesBefore[step.row];
    const bool towardsExperts = (before % 2 == 0) == (step.phase == Phase::Forward);
    operation.shares = m_skew.SharesOf({stage, before / 2, ranks, bytes, towardsExperts});
  }
  return Add(std::move(operation), m_workload.Where(row));
}

std::optional<std::uint32_t> PipelineOperations::OutputOf(std::uint32_t stage, Pass pass) {
  const std::int64_t piece = std::int64_t{pass.chunk} * m_workload.pp + stage;
  return TransferBetween(piece, pass.isForward ? piece + 1 : piece - 1, pass);
}

std::optional<std::uint32_t> PipelineOperations::InputOf(std::uint32_t stage, Pass pass) {
  const std::int64_t piece = std::int64_t{pass.chunk} * m_workload.pp + stage;
  return TransferBetween(pass.isForward ? piece - 1 : piece + 1, piece, pass);
}

std::optional<std::uint32_t> PipelineOperations::TransferBetween(std::int64_t from, std::int64_t to,
                                                                 Pass pass) {
  const std::int64_t pieces = std::int64_t{m_chunks} * m_workload.pp;
  if (std::min(from, to) < 0 || std::max(from, to) == pieces) return std::nullopt;
  if (!pass.isForward && m_workload.isInference) return std::nullopt;
  const auto [entry, isNew] = m_transfers.try_emplace({from, to, pass.microBatch});
  if (!isNew) return entry->second;
  const auto sender = static_cast<std::uint32_t>(from % m_workload.pp);
  const auto receiver = static_cast<std::uint32_t>(to % m_workload.pp);
  entry->second =
      Add({.name = pass.isForward ? "activations" : "gradients",
           .phase = std::string(NameOf(pass.isForward ? Phase::Forward : Phase::InputGradient)),
           .kind = CollectiveKind::SendReceive,
           .bytes = std::max<std::uint64_t>(m_workload.ppBytes, 1),
           .groupSet = GroupSetOf(kPipelineParallel, sender, receiver),
           .stream = kNoStream,
           .joinsStages = true,
           .stage = sender},
          m_workload.header);
  return entry->second;
}

std::uint32_t PipelineOperations::GroupSetOf(std::string_view name, std::uint32_t stage,
                                             std::uint32_t receiver) {
  const auto [entry, isNew] = m_groupSets.try_emplace(
      {name, stage, receiver}, static_cast<std::uint32_t>(m_graph.groupSets.size()));
  if (isNew) {
    m_graph.groupSets.push_back(name == kPipelineParallel ? m_grid.Pairs(stage, receiver)
                                                          : m_grid.Groups(name, stage));
  }
  return entry->second;
}

std::uint32_t PipelineOperations::Add(Operation operation, const Location& where) {
  m_bytes.Count(operation, m_graph, where);
  m_graph.operations.push_back(std::move(operation));
  return static_cast<std::uint32_t>(m_graph.operations.size() - 1);
}

}  // namespace railyard
