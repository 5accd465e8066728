#include "astra/workload/training/pipeline-options.h"

namespace railyard {
namespace {

constexpr const char* kScheduleKey = "PIPELINE_SCHEDULE";
constexpr const char* kChunksKey = "PIPELINE_CHUNKS";
constexpr const char* kOverlapKey = "DP_OVERLAP";
constexpr const char* kRankOrderKey = "RANK_ORDER";
constexpr const char* kSkewKey = "EXPERT_SKEW";
/// The second busiest rank then gets a thousandth of what the busiest does.
constexpr double kLargestSkew = 10;

}  // namespace

void DeclarePipelineKeys(Settings& settings) {
  settings.Declare({kScheduleKey, "1f1b", "the pipeline's schedule: gpipe, 1f1b or interleaved"});
  settings.Declare(
      {kChunksKey, "0", "a stage's chunks when interleaved; 0 takes the header's vpp"});
  settings.Declare({kOverlapKey, "rows", "when gradients are exchanged: off, rows or buckets"});
  settings.Declare({kRankOrderKey, "tp-cp-ep-dp-pp", "the axes of the ranks, neighbours first"});
  settings.Declare({kSkewKey, "0", "the Zipf exponent of the load on an expert group's ranks"});
}

PipelineOptions ReadPipelineOptions(const SimaiWorkload& workload, Settings& settings,
                                    std::uint64_t seed) {
  PipelineOptions options{.seed = seed};
  if (workload.pp > 1) {
    options.schedule = static_cast<PipelineSchedule>(
        settings.Choice(kScheduleKey, {"gpipe", "1f1b", "interleaved"}));
  }
  if (options.schedule == PipelineSchedule::Interleaved) {
    options.chunks =
        settings.Read(kChunksKey, [](Fields& value) { return value.Count32(kChunksKey); });
    if (options.chunks == 0) options.chunks = workload.vpp;
  }
  options.overlap =
      static_cast<GradientOverlap>(settings.Choice(kOverlapKey, {"off", "rows", "buckets"}));
  options.order = settings.Read(kRankOrderKey,
                                [](Fields& value) { return ReadRankOrder(value, kRankOrderKey); });
  if (workload.ep > 1) {
    options.expertSkew = settings.Read(
        kSkewKey, [](Fields& value) { return value.Number(kSkewKey, 0, kLargestSkew); });
  }
  return options;
}

}  // namespace railyard
