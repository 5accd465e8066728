#include "astra/workload/training/model-job.h"

#include <algorithm>

#include <fmt/core.h>

namespace railyard {
namespace {

/// `what` has a place for the count, and `by` one for the divisor.
void RequireMultiple(std::uint64_t count, std::string_view what, std::uint64_t divisor,
                     std::string_view by) {
  if (count % divisor == 0) return;
  throw InputError(fmt::format("{} cannot be divided evenly among {}; expected a multiple of {}",
                               fmt::format(fmt::runtime(what), count),
                               fmt::format(fmt::runtime(by), divisor), divisor));
}

void CheckTensorParallelism(const ModelJob& job) {
  constexpr std::string_view kRanks = "{} tensor-parallel ranks";
  const ModelShape& model = job.model;
  RequireMultiple(model.heads, "{} attention heads", model.kvHeads, "{} key-value heads");
  RequireMultiple(model.heads, "{} attention heads", job.tp, kRanks);
  RequireMultiple(model.kvHeads, "{} key-value heads", job.tp, kRanks);
  RequireMultiple(model.ffn, "an MLP width of {}", job.tp, kRanks);
  RequireMultiple(model.expertFfn, "an expert's width of {}", job.tp, kRanks);
  if (job.sequenceParallel) {
    RequireMultiple(job.sequence / job.cp, "a rank's {} tokens of a sequence", job.tp, kRanks);
  }
}

void CheckExpertParallelism(const ModelJob& job) {
  const ModelShape& model = job.model;
  if (model.experts == 0) {
    if (job.ep == 1) return;
    throw InputError(fmt::format("ep is {}, but the model has no experts; expected 1", job.ep));
  }
  if (model.topK > model.experts) {
    throw InputError(fmt::format("a token goes to {} experts, expected at most the model's {}",
                                 model.topK, model.experts));
  }
  RequireMultiple(model.experts, "{} experts", job.ep, "{} expert-parallel ranks");
  if (job.Replicas() % job.ep != 0) {
    throw InputError(
        fmt::format("ep is {}, expected a divisor of dp x cp, which is {}: expert "
                    "groups are made of data-parallel ranks",
                    job.ep, job.Replicas()));
  }
  if (job.tp > 1 && !job.sequenceParallel) {
    throw InputError("experts with tp above 1 need sequence parallelism, as in Megatron");
  }
}

}  // namespace

std::uint32_t ModelJob::PaddedVocabulary() const {
  const std::uint32_t multiple = vocabularyMultiple * tp;
  return (model.vocabulary + multiple - 1) / multiple * multiple;
}

void CheckModelJob(const ModelJob& job) {
  if (job.cp > 1) {
    RequireMultiple(job.sequence, "a sequence of {} tokens", 2ULL * job.cp,
                    "{} pieces, two for each context-parallel rank");
  }
  CheckTensorParallelism(job);
  CheckExpertParallelism(job);
  RequireMultiple(job.model.layers, "{} layers", job.pp, "{} pipeline stages");
  const std::uint64_t round = std::uint64_t{job.dp} * job.microBatch;
  if (job.globalBatch % round != 0) {
    throw InputError(
        fmt::format("the global batch is {}, expected a multiple of {}: each of {} "
                    "data-parallel ranks takes micro-batches of {}",
                    job.globalBatch, round, job.dp, job.microBatch));
  }
}

StageParameters ExactStageParameters(const ModelJob& job) {
  ModelShape padded = job.model;
  padded.vocabulary = job.PaddedVocabulary();
  const ParameterShares shares = SharesOf(padded, job.tp, job.ep);
  // The last stage of a pipeline keeps a copy of a tied table.
  const bool sharesTable = job.model.tiedEmbeddings && job.pp == 1;
  const std::uint64_t output = shares.outputNorm + (sharesTable ? 0 : shares.outputTable);
  const std::uint64_t ends =
      job.pp == 1 ? shares.embedding + output : std::max(shares.embedding, output);
  return {.embedding = shares.embedding,
          .layer = shares.layer,
          .layerExperts = shares.layerExperts,
          .output = output,
          .dense = ends + job.StageLayers() * shares.layer,
          .experts = job.StageLayers() * shares.layerExperts};
}

StageParameters AicbStageParameters(const ModelJob& job) {
  const std::uint64_t hidden = job.model.hidden;
  const std::uint64_t table = hidden * job.PaddedVocabulary() / job.tp;
  StageParameters stage = ExactStageParameters(job);
  stage.embedding = 4 * table + hidden * job.sequence;
  stage.layer = MatricesOf(job.model).Dense() / job.tp + 2 * hidden;
  stage.output = table;
  stage.dense = stage.embedding + job.StageLayers() * stage.layer + stage.output;
  return stage;
}

std::uint64_t OptimisedParameters(const ModelJob& job) {
  const StageParameters stage = ExactStageParameters(job);
  if (job.zero == ZeroStage::None) return stage.dense + stage.experts;
  return stage.dense / job.Replicas() + stage.experts / (job.Replicas() / job.ep);
}

double ModelStateBytes(const ModelJob& job) {
  // A master weight and two moments, in 32 bits each.
  constexpr double kAdamBytes = 12;
  const StageParameters stage = ExactStageParameters(job);
  const auto whole = static_cast<double>(stage.dense + stage.experts);
  const auto share = static_cast<double>(OptimisedParameters(job));
  return kAdamBytes * share +
         job.gradientBytes * (job.zero >= ZeroStage::Gradients ? share : whole) +
         kModelValueBytes * (job.zero == ZeroStage::Weights ? share : whole);
}

}  // namespace railyard
