#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "astra/workload/training/expert-skew.h"
#include "astra/workload/training/iteration-rows.h"
#include "astra/workload/training/pipeline-options.h"
#include "astra/workload/training/training-graph.h"

namespace railyard {

/// Adds to a graph the operations of a pipeline's stages, and the groups that they run on.
class PipelineOperations {
 public:
  /// All of these must outlive it.
  PipelineOperations(const SimaiWorkload& workload, const IterationRows& rows, const RankGrid& grid,
                     const PipelineOptions& options, std::uint64_t seed, TaskGraph& graph,
                     Log& log);

  /// `bytes` of the collective that a step names.
  std::uint32_t AddCollective(std::uint32_t stage, StepId step, std::uint64_t bytes);
  /// What a pass sends when it ends, and what it needs to begin; none at the ends of the model. The
  /// two stages of a transfer get the same operation.
  std::optional<std::uint32_t> OutputOf(std::uint32_t stage, Pass pass);
  std::optional<std::uint32_t> InputOf(std::uint32_t stage, Pass pass);

 private:
  /// Between two neighbouring pieces of the model, which are counted over all stages and chunks.
  std::optional<std::uint32_t> TransferBetween(std::int64_t from, std::int64_t to, Pass pass);
  std::uint32_t GroupSetOf(std::string_view name, std::uint32_t stage, std::uint32_t receiver = 0);
  std::uint32_t Add(Operation operation, const Location& where);

  const SimaiWorkload& m_workload;
  const RankGrid& m_grid;
  std::uint32_t m_chunks;
  TaskGraph& m_graph;
  Log& m_log;
  ExpertSkew m_skew;
  /// For each row, how many rows with an expert all-to-all come before it in its micro-batch.
  std::vector<std::uint32_t> m_exchangesBefore;
  /// By name, stage and a transfer's receiving stage.
  std::map<std::tuple<std::string_view, std::uint32_t, std::uint32_t>, std::uint32_t> m_groupSets;
  /// By the two pieces and the micro-batch.
  std::map<std::tuple<std::int64_t, std::int64_t, std::uint32_t>, std::uint32_t> m_transfers;
  JobBytes m_bytes;
  bool m_warnedOfTpOfOne = false;
};

}  // namespace railyard
