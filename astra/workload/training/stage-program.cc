#include "astra/workload/training/stage-program.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace railyard {
namespace {

/// One of `count` parts that add up to a whole.
struct Part {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  bool IsLast() const { return index + 1 == count; }
  std::uint64_t Of(std::uint64_t whole) const {
    return whole / count + (index < whole % count ? 1 : 0);
  }
};

/// Writes a stage's program as one of its ranks would run it, statement by statement.
class StageWriter {
 public:
  StageWriter(const Pipeline& pipeline, std::uint32_t stage, PipelineOperations& operations)
      : m_pipeline(pipeline),
        m_rows(pipeline.workload.rows),
        m_stage(stage),
        m_operations(operations) {}

  TrainingLoop Write() && {
    Advance({.kind = TaskKind::Barrier});
    Forward(m_pipeline.rows.opening, {});
    const std::vector<Pass> passes = PassesOf(m_pipeline.shape, m_stage);
    if (m_pipeline.shape.schedule == PipelineSchedule::Interleaved) {
      RunOverlappingTransfers(passes);
    } else {
      RunBlockingOnTransfers(passes);
    }
    m_loop.passEnd = Advance({.kind = TaskKind::Barrier});
    ReduceGradients();
    Update();
    m_loop.program.Close();
    m_loop.stepOfTask.resize(m_loop.program.Size());
    return std::move(m_loop);
  }

 private:
  /// A weight-gradient collective, or a bucket of one.
  struct Reduction {
    std::uint32_t row = 0;
    std::uint64_t bytes = 0;
  };

  /// As in Megatron's schedule without interleaving, a pass's send and the next one's receive are
  /// posted together, so two stages that send to each other do not wait for ever.
  void RunBlockingOnTransfers(const std::vector<Pass>& passes) {
    std::vector<TaskId> posted;
    for (const Pass pass : passes) {
      Post(m_operations.InputOf(m_stage, pass), posted);
      Await(posted);
      Run(pass);
      Post(m_operations.OutputOf(m_stage, pass), posted);
    }
    Await(posted);
  }

  /// As in Megatron's interleaved schedule, sends do not block, and a receive is posted when the
  /// pass before in the same direction has ended.
  void RunOverlappingTransfers(const std::vector<Pass>& passes) {
    struct Direction {
      std::vector<Pass> passes;
      std::size_t done = 0;
      std::vector<TaskId> receive;
    };
    std::array<Direction, 2> directions;
    for (const Pass pass : passes) directions.at(pass.isForward ? 0 : 1).passes.push_back(pass);
    for (const Pass pass : passes) {
      auto& [own, done, receive] = directions.at(pass.isForward ? 0 : 1);
      if (done == 0) Post(m_operations.InputOf(m_stage, pass), receive);
      Await(receive);
      Run(pass);
      Post(m_operations.OutputOf(m_stage, pass), m_underWay);
      if (++done < own.size()) Post(m_operations.InputOf(m_stage, own[done]), receive);
    }
  }

  void Run(Pass pass) {
    const IterationRows& rows = m_pipeline.rows;
    const std::uint32_t chunks = m_pipeline.shape.chunks;
    const std::vector<RowRange> layers =
        LayersOf(m_pipeline.workload, rows.MicroBatch(pass.microBatch));
    const std::size_t first = layers.size() * pass.chunk / chunks;
    const std::size_t end = layers.size() * (pass.chunk + 1) / chunks;
    const Part part = rows.isShared ? Part{pass.microBatch, rows.microBatches} : Part();
    const bool isLastMicroBatch = pass.microBatch + 1 == rows.microBatches;
    const bool closes = isLastMicroBatch && pass.chunk + 1 == chunks;
    m_passRows = {layers[first].begin, layers[end - 1].end};
    m_passPhase = pass.isForward ? Phase::Forward : Phase::InputGradient;
    if (pass.isForward) {
      Forward(m_passRows, part);
      if (closes) Forward(rows.closing, {});
      return;
    }
    if (closes) Backward(rows.closing, {});
    for (std::size_t layer = end; layer-- > first;) {
      Backward(layers[layer], part);
      if (isLastMicroBatch) ReduceBuckets({layer, layers.size()});
    }
  }

  void Forward(RowRange rows, Part part) {
    for (std::uint32_t row = rows.begin; row < rows.end; ++row) {
      const bool comesLater = row >= m_pipeline.rows.closing.begin && IsUpdate(m_rows[row]);
      if (!comesLater) RunStep({row, Phase::Forward}, part);
    }
  }

  void Backward(RowRange rows, Part part) {
    const SimaiWorkload& workload = m_pipeline.workload;
    for (std::uint32_t row = rows.end; row-- > rows.begin;) {
      if (workload.checkpointInitiates.contains(row)) {
        Forward({*std::prev(workload.checkpoints.upper_bound(row)), row}, part);
      }
      if (!IsInUpdate(row)) BackwardThrough(row, part);
    }
  }

  void BackwardThrough(std::uint32_t row, Part part) {
    if (!Holds(row)) return;
    RunStep({row, Phase::InputGradient}, part);
    Compute({row, Phase::WeightGradient}, part);
    const SimaiStep& weights = m_rows[row].steps[Phase::WeightGradient];
    if (!weights.collective || !part.IsLast() || GoesInBuckets(row)) return;
    m_reductions.push_back({row, weights.bytes});
    if (m_pipeline.overlap != GradientOverlap::Off) IssueReductions();
  }

  void ReduceBuckets(Part layer) {
    for (std::uint32_t row = m_pipeline.rows.opening.end; row-- > 0;) {
      if (!GoesInBuckets(row)) continue;
      m_reductions.push_back({row, layer.Of(m_rows[row].steps[Phase::WeightGradient].bytes)});
      IssueReductions();
    }
  }

  void ReduceGradients() {
    IssueReductions();
    Backward(m_pipeline.rows.opening, {});
    IssueReductions();
    Await(m_underWay);
  }

  /// The norms of the gradients, the optimiser's step, and the gathering of the new weights.
  void Update() {
    const IterationRows& rows = m_pipeline.rows;
    for (std::uint32_t row = rows.closing.begin; row < rows.closing.end; ++row) {
      if (!IsInUpdate(row)) continue;
      RunStep({row, Phase::Forward}, {});
      BackwardThrough(row, {});
    }
    for (const bool gathers : {false, true}) {
      for (std::uint32_t row = rows.opening.end; row-- > 0;) {
        const bool communicates = m_rows[row].steps[Phase::WeightGradient].collective.has_value();
        if (IsInUpdate(row) && communicates == gathers) BackwardThrough(row, {});
      }
    }
    IssueReductions();
    Await(m_underWay);
  }

  bool Holds(std::uint32_t row) const {
    return RunsOnStage(m_rows[row], m_stage, m_pipeline.shape.stages);
  }

  bool IsInUpdate(std::uint32_t row) const {
    const RowRange body = m_pipeline.rows.body;
    return (row < body.begin || row >= body.end) && IsUpdate(m_rows[row]);
  }

  bool GoesInBuckets(std::uint32_t row) const {
    return m_pipeline.overlap == GradientOverlap::Buckets && row < m_pipeline.rows.opening.end &&
           m_rows[row].steps[Phase::WeightGradient].collective && !IsInUpdate(row) && Holds(row);
  }

  /// A step whose collective blocks.
  void RunStep(StepId step, Part part) {
    if (!Holds(step.row)) return;
    Compute(step, part);
    const SimaiStep& source = m_rows[step.row].steps[step.phase];
    if (!source.collective) return;
    const auto prefetch =
        step.phase == m_passPhase ? m_prefetches.find(step.row) : m_prefetches.end();
    if (prefetch == m_prefetches.end()) {
      Advance({.kind = TaskKind::Collective,
               .operation = m_operations.AddCollective(m_stage, step, part.Of(source.bytes))},
              step);
    } else {
      Await(prefetch->second);
      m_prefetches.erase(prefetch);
    }
    if (step.phase == m_passPhase && GathersWeights(m_rows[step.row], step.phase)) {
      PrefetchAfter(step, part);
    }
  }

  /// As in FSDP, the next layer's weights are gathered while this one computes.
  void PrefetchAfter(StepId step, Part part) {
    const GroupSuffix group = m_rows[step.row].steps[step.phase].suffix;
    for (StepId next = step; m_passRows.begin <= next.row && next.row < m_passRows.end;
         step.phase == Phase::Forward ? ++next.row : --next.row) {
      const SimaiRow& row = m_rows[next.row];
      const SimaiStep& gather = row.steps[step.phase];
      if (next.row == step.row || !GathersWeights(row, step.phase) || gather.suffix != group ||
          !Holds(next.row)) {
        continue;
      }
      Post(m_operations.AddCollective(m_stage, next, part.Of(gather.bytes)), m_prefetches[next.row],
           next);
      return;
    }
  }

  void Compute(StepId step, Part part) {
    const auto whole = static_cast<std::uint64_t>(m_rows[step.row].steps[step.phase].compute);
    const auto duration = static_cast<Picoseconds>(part.Of(whole));
    if (duration > 0) Advance({.kind = TaskKind::Compute, .duration = duration}, step);
  }

  void IssueReductions() {
    for (const auto& [row, bytes] : m_reductions) {
      const StepId step{row, Phase::WeightGradient};
      Post(m_operations.AddCollective(m_stage, step, bytes), m_underWay, step);
    }
    m_reductions.clear();
  }

  /// Issues an operation, if there is one, and does not wait.
  void Post(std::optional<std::uint32_t> operation, std::vector<TaskId>& posted, StepId step = {}) {
    if (!operation) return;
    posted.push_back(Add({.kind = TaskKind::Collective, .operation = *operation}, m_last, step));
  }

  void Await(std::vector<TaskId>& posted) {
    if (posted.empty()) return;
    // Time in a blocking collective just before is then not put down to those awaited here.
    Advance({.kind = TaskKind::Barrier});
    m_last.insert(m_last.end(), posted.begin(), posted.end());
    Advance({.kind = TaskKind::Barrier});
    posted.clear();
  }

  TaskId Advance(const Task& task, StepId step = {}) {
    m_last = {Add(task, m_last, step)};
    return m_last.front();
  }

  TaskId Add(const Task& task, const std::vector<TaskId>& dependencies, StepId step) {
    m_loop.stepOfTask.push_back(step);
    return m_loop.program.Add(task, dependencies);
  }

  const Pipeline& m_pipeline;
  const std::vector<SimaiRow>& m_rows;
  std::uint32_t m_stage;
  PipelineOperations& m_operations;
  TrainingLoop m_loop;
  /// What the next task depends on.
  std::vector<TaskId> m_last;
  /// Those that are ready and not yet issued.
  std::vector<Reduction> m_reductions;
  /// Reductions and sends that nothing has waited for yet.
  std::vector<TaskId> m_underWay;
  /// Of the latest pass: its rows, and Forward or InputGradient.
  RowRange m_passRows;
  Phase m_passPhase = Phase::Forward;
  /// Gathers that are under way for rows that the pass has yet to reach.
  std::map<std::uint32_t, std::vector<TaskId>> m_prefetches;
};

}  // namespace

TrainingLoop WriteStage(const Pipeline& pipeline, std::uint32_t stage,
                        PipelineOperations& operations) {
  return StageWriter(pipeline, stage, operations).Write();
}

}  // namespace railyard
