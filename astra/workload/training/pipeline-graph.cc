#include "astra/workload/training/pipeline-graph.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "astra/workload/graph/placed-graph.h"
#include "astra/workload/training/stage-program.h"

namespace railyard {
namespace {

/// Drops the options that do not bear on the workload, and settles the number of chunks.
PipelineOptions FittedTo(const SimaiWorkload& workload, PipelineOptions options) {
  if (workload.pp == 1) options.schedule = PipelineSchedule::OneForwardOneBackward;
  if (options.schedule != PipelineSchedule::Interleaved) options.chunks = 1;
  if (options.chunks == 0) options.chunks = workload.vpp;
  if (workload.ep == 1) options.expertSkew = 0;
  return options;
}

void CheckInterleaving(const Pipeline& pipeline) {
  const auto [schedule, stages, microBatches, chunks] = pipeline.shape;
  if (schedule != PipelineSchedule::Interleaved) return;
  const Location& header = pipeline.workload.header;
  if (microBatches % stages != 0) {
    throw InputError(header, fmt::format("ga is {}, expected a multiple of pp, {}, for the "
                                         "interleaved schedule",
                                         microBatches, stages));
  }
  for (std::uint32_t i = 0; i < microBatches; ++i) {
    const std::size_t layers = LayersOf(pipeline.workload, pipeline.rows.MicroBatch(i)).size();
    if (chunks <= layers) continue;
    throw InputError(header, fmt::format("a stage is to have {} chunks, expected at most its {} "
                                         "layers; PIPELINE_CHUNKS or else vpp sets the number",
                                         chunks, layers));
  }
}

/// `stepsOfFile` are those of one pass through the rows, recomputation included.
void CheckPipelineSize(const Pipeline& pipeline, std::uint32_t stepsOfFile) {
  const auto [schedule, stages, microBatches, chunks] = pipeline.shape;
  constexpr double kStepsAroundPasses = 8;
  const double stepsOfStage = (pipeline.rows.isShared ? microBatches : 1.0) * stepsOfFile +
                              kStepsAroundPasses * microBatches * chunks;
  if (stepsOfStage * stages <= static_cast<double>(kMostTasks)) return;
  throw InputError(pipeline.workload.header,
                   fmt::format("the stages would have over {} steps in all; expected a smaller pp "
                               "or ga, or fewer rows",
                               kMostTasks));
}

}  // namespace

TrainingGraph BuildPipelineGraph(const SimaiWorkload& workload, const Machine& machine,
                                 const PipelineOptions& asked, std::uint64_t seed, Log& log) {
  const PipelineOptions options = FittedTo(workload, asked);
  const RankGrid grid(workload, machine, options.order);
  const IterationRows rows = DivideRows(workload, log);
  const Pipeline pipeline{
      .workload = workload,
      .rows = rows,
      .shape = {options.schedule, workload.pp, rows.microBatches, options.chunks},
      .overlap = options.overlap};
  CheckPipelineSize(pipeline, UnrollTrainingLoop(workload).program.Size());
  CheckInterleaving(pipeline);
  WarnOfUnusedHeaderKeys(workload, machine, log);
  if (workload.pp > 1 && workload.ppBytes == 0) {
    log.Warn(workload.header.Say("pp_comm is 0 or absent, so the stages send each other 1 byte"));
  }

  TrainingGraph training{.isPipeline = true};
  TaskGraph& graph = training.graph;
  graph.streams = kTrainingStreams;
  PipelineOperations operations(workload, pipeline.rows, grid, options, seed, graph, log);
  for (std::uint32_t stage = 0; stage < workload.pp; ++stage) {
    TrainingLoop loop = WriteStage(pipeline, stage, operations);
    graph.programs.push_back(std::move(loop.program));
    if (stage > 0) continue;
    training.stepOfTask = std::move(loop.stepOfTask);
    training.passEnd = loop.passEnd;
  }
  for (std::uint32_t rank = 0; rank < machine.ranks; ++rank) {
    graph.programOfRank.push_back(grid.StageOf(rank));
  }
  return training;
}

}  // namespace railyard
