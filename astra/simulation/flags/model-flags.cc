#include "astra/simulation/flags/model-flags.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "astra/workload/training/hugging-face-config.h"
#include "common/flag-values.h"
#include "common/words.h"

namespace railyard {
namespace {

constexpr std::uint32_t kMostJobGpus = 1U << 24U;

/// AICB's flags for what is always so here, or for measuring on a real GPU.
struct IdleAicbFlag {
  std::string_view spelling;
  std::string_view valueName;
};

constexpr auto kIdleAicbFlags = std::to_array<IdleAicbFlag>({
    {"--model_name", "NAME"},
    {"--epoch_num", "N"},
    {"--comp_filepath", "FILE"},
    {"--aiob_enable", ""},
    {"--computation_enable", ""},
    {"--workload_only", ""},
    {"--use_flash_attn", ""},
    {"--moe_grouped_gemm", ""},
    {"--use-distributed-optimizer", ""},
});

void DeclareShapeFlags(Flags& flags) {
  flags.Add({{"-m", "--model", "--model_size"},
             "NAME",
             "a Hugging Face config.json or its folder, " + JoinAsList(ModelPresetNames(), "or") +
                 ". The next flags change its shape, or without it describe a GPT"});
  flags.Add({{"--layers", "--num_layers"}, "N", "transformer layers"});
  flags.Add({{"--hidden", "--hidden_size"}, "N", "the model's width"});
  flags.Add({{"--heads", "--num_attention_heads"}, "N", "attention heads"});
  flags.Add({{"--kv-heads"}, "N", "key-value heads, for grouped-query attention"});
  flags.Add({{"--ffn", "--ffn_hidden_size"}, "N", "the width of the MLP, or of each expert"});
  flags.Add({{"--vocab", "--vocab_size"}, "N", "tokens in the vocabulary (a GPT's: 50257)"});
  flags.Add({{"--max_position_embeddings"}, "N", "learned positions (default: the sequence)"});
  flags.Add({{"--swiglu", "--gated_linear_unit"}, "", "a gated MLP"});
  // A command in AICB's README gives --num_experts twice, and the last counts.
  flags.AddRepeatable(
      {{"--experts", "--num_experts"}, "N", "experts in each layer, in place of the MLP"});
  flags.Add({{"--topk", "--moe_router_topk"}, "N", "experts that a token goes to"});
  flags.Add({{"--moe_enable"}, "", "insists that the model has experts"});
}

void DeclareParallelismFlags(Flags& flags) {
  flags.Add({{"-g", "--gpus", "--world_size"}, "N", "GPUs (default: tp x cp x dp x pp)"});
  flags.Add({{"--tp", "--tensor_model_parallel_size"}, "N", "tensor parallelism (default 1)"});
  flags.Add({{"--cp", "--context-parallel-size"}, "N", "context parallelism (default 1)"});
  flags.Add({{"--dp"}, "N", "data parallelism (default: what the GPUs leave)"});
  flags.Add({{"--pp", "--pipeline_model_parallel"}, "N", "pipeline stages (default 1)"});
  flags.Add({{"--ep", "--expert_model_parallel_size"}, "N", "expert parallelism (default 1)"});
  flags.Add({{"--zero", "--stage"}, "N", "ZeRO stage, 0 to 3 (default 1)"});
  flags.Add({{"--fsdp"}, "", "the same as --zero 3"});
  flags.Add({{"--frame"}, "NAME", "Megatron, or DeepSpeed, which makes --zero 3 the default"});
  flags.Add({{"--sp", "--enable_sequence_parallel"}, "", "sequence parallelism (the default)"});
  flags.Add({{"--no-sp"}, "", "all-reduce in place of sequence parallelism"});
  flags.Add({{"--global-batch", "--global_batch"}, "N", "sequences (default: pp micro-batches)"});
  flags.Add({{"--micro-batch", "--micro_batch"}, "N", "sequences in a micro-batch (default 1)"});
  flags.Add({{"--seq", "--seq-length", "--seq_length"}, "N", "tokens (default: the model's)"});
}

void DeclareCostFlags(Flags& flags) {
  flags.Add({{"--gpu", "--gpu_type"}, "NAME", "the GPU, such as A100 or B200 (default H100)"});
  flags.Add({{"--peak-tflops"}, "X", "dense TFLOP/s, in place of the GPU's"});
  flags.Add({{"--efficiency"}, "X", "the share of the peak reached in compute (default 0.5)"});
  flags.Add({{"--recompute", "--recompute_activations"}, "", "repeats attention going backward"});
  flags.Add({{"--dtype"}, "TYPE", "of weights and activations: bfloat16 (default) or float16"});
  flags.Add({{"--grad-dtype"}, "TYPE", "of gradients: float32 (default), bfloat16 or float16"});
  flags.Add({{"--make_vocab_size_divisible_by"}, "N", "pads a GPU's vocabulary (default 128)"});
  flags.Add({{"--count"},
             "HOW",
             "of the parameters that DP collectives carry: exact (the default), or aicb, which is "
             "the default for a GPT named as AICB does, by -m 13 or --num_layers"});
}

std::uint32_t CountOr(const Flags& flags, std::string_view flag, std::uint32_t most,
                      std::uint32_t otherwise) {
  return CountOfFlag(flags, flag, 1, most).value_or(otherwise);
}

bool NamesConfig(const Flags& flags) {
  const std::filesystem::path name = flags.Text("--model");
  return name.has_parent_path() || name.extension() == ".json" ||
         (!name.empty() && std::filesystem::exists(name / "config.json"));
}

ModelShape ReadBaseShape(const Flags& flags) {
  if (NamesConfig(flags)) {
    const std::filesystem::path path = flags.Text("--model");
    return ReadHuggingFaceConfig(std::filesystem::is_directory(path) ? path / "config.json" : path);
  }
  if (auto name = flags.Value("--model")) return ReadModelPreset(*name);
  if (!flags.Has("--layers") || !flags.Has("--hidden") || !flags.Has("--heads")) {
    flags.Fail("no model, expected --model NAME, or --layers, --hidden and --heads");
  }
  return {};
}

void ReadAttentionFlags(const Flags& flags, ModelShape& model) {
  const bool grouped = model.kvHeads != model.heads;
  model.heads = CountOr(flags, "--heads", ModelShape::kMostHeads, model.heads);
  model.kvHeads =
      CountOr(flags, "--kv-heads", ModelShape::kMostHeads, grouped ? model.kvHeads : model.heads);
  if (!flags.Has("--hidden") && !flags.Has("--heads")) return;
  if (model.hidden % model.heads != 0) {
    throw InputError(fmt::format("the hidden size is {}, expected a multiple of the {} heads",
                                 model.hidden, model.heads));
  }
  model.headSize = model.hidden / model.heads;
}

void ReadMlpFlags(const Flags& flags, ModelShape& model) {
  const bool hadExperts = model.experts > 0;
  if (!flags.Has("--model")) {
    // A gated MLP is narrower, so as to have as many weights; Megatron rounds it down to 64.
    model.ffn = model.gated ? std::max(model.hidden * 8 / 3 / 64, 1U) * 64 : 4 * model.hidden;
  }
  if (flags.WasSpelt("--experts")) flags.ExpectOneValue("--experts");
  model.experts = CountOr(flags, "--experts", ModelShape::kMostExperts, model.experts);
  if (model.experts == 0 && (flags.Has("--topk") || flags.Has("--moe_enable"))) {
    flags.Fail("the model has no experts, expected --experts N");
  }
  if (model.experts > 0 && !hadExperts) {
    std::swap(model.ffn, model.expertFfn);
    model.topK = 1;
  }
  model.topK = CountOr(flags, "--topk", ModelShape::kMostTopK, model.topK);
  std::uint32_t& width = model.experts > 0 ? model.expertFfn : model.ffn;
  width = CountOr(flags, "--ffn", ModelShape::kMostFfn, width);
}

ModelShape ReadShape(const Flags& flags) {
  ModelShape model = ReadBaseShape(flags);
  model.layers = CountOr(flags, "--layers", ModelShape::kMostLayers, model.layers);
  model.hidden = CountOr(flags, "--hidden", ModelShape::kMostHidden, model.hidden);
  model.vocabulary = CountOr(flags, "--vocab", ModelShape::kMostTokens, model.vocabulary);
  model.context =
      CountOr(flags, "--max_position_embeddings", ModelShape::kMostTokens, model.context);
  model.gated = (model.gated && !flags.IsTurnedOff("--swiglu")) || flags.Has("--swiglu");
  ReadAttentionFlags(flags, model);
  ReadMlpFlags(flags, model);
  return model;
}

void ReadDegrees(const Flags& flags, ModelJob& job) {
  job.tp = CountOr(flags, "--tp", ModelShape::kMostHeads, 1);
  job.cp = CountOr(flags, "--cp", 1U << 12U, 1);
  job.pp = CountOr(flags, "--pp", ModelShape::kMostLayers, 1);
  job.ep = CountOr(flags, "--ep", ModelShape::kMostExperts, 1);
  const std::uint64_t replica = std::uint64_t{job.tp} * job.cp * job.pp;
  const std::uint32_t gpus = CountOr(flags, "--gpus", kMostJobGpus, 0);
  const std::string product = fmt::format("tp {} x cp {} x pp {}", job.tp, job.cp, job.pp);
  if (gpus % replica != 0) {
    throw InputError(fmt::format("there are {} GPUs, expected a multiple of {}, which is {}", gpus,
                                 replica, product));
  }
  job.dp = CountOr(flags, "--dp", kMostJobGpus,
                   gpus == 0 ? 1 : static_cast<std::uint32_t>(gpus / replica));
  const std::uint64_t needed = replica * job.dp;
  if (gpus == 0 ? needed > kMostJobGpus : needed != gpus) {
    throw InputError(fmt::format("{} x dp {} is {} GPUs, expected {}", product, job.dp, needed,
                                 gpus == 0 ? fmt::format("at most {}", kMostJobGpus)
                                           : fmt::format("the {} of --gpus", gpus)));
  }
}

ZeroStage ReadZeroStage(const Flags& flags) {
  std::optional<Fields> frame = flags.Value("--frame");
  const bool deepSpeed = frame && frame->Choice("the framework", {"Megatron", "DeepSpeed"}) == 1;
  std::optional<Fields> given = flags.Value("--zero");
  if (!given) return deepSpeed || flags.Has("--fsdp") ? ZeroStage::Weights : ZeroStage::Optimiser;
  const auto stage = static_cast<ZeroStage>(given->Count("the stage", 0, 3));
  if (flags.Has("--fsdp") && stage != ZeroStage::Weights) {
    given->Fail("--fsdp means stage 3; expected only one of the two");
  }
  return stage;
}

/// Whether the model is given as on AICB's command lines: -m 13, or --num_layers and the like.
bool IsNamedAsInAicb(const Flags& flags) {
  if (flags.Has("--model")) return !NamesConfig(flags) && ParseNumber(flags.Text("--model"));
  return flags.WasSpelt("--num_layers");
}

void ReadCosts(const Flags& flags, ModelJob& job) {
  Fields gpu = flags.Value("--gpu").value_or(Fields::Of("H100", {}));
  job.gpu = ReadGpuSheet(gpu);
  if (auto peak = flags.Value("--peak-tflops")) {
    job.gpu.peakTflops = peak->Number("the peak", 0.001, 1e9);
  }
  if (auto share = flags.Value("--efficiency"))
    job.efficiency = share->Number("the share", 0.01, 1);
  if (auto type = flags.Value("--dtype")) type->Choice("the type", {"bfloat16", "float16"});
  if (auto type = flags.Value("--grad-dtype")) {
    job.gradientBytes = type->Choice("the type", {"float32", "bfloat16", "float16"}) == 0 ? 4 : 2;
  }
  job.recomputeAttention = flags.Has("--recompute");
  job.vocabularyMultiple =
      CountOr(flags, "--make_vocab_size_divisible_by", 1U << 12U, job.vocabularyMultiple);
  std::optional<Fields> count = flags.Value("--count");
  job.countAsAicb = count ? count->Choice("the count", {"exact", "aicb"}) == 1
                          : job.model.learnedPositions && IsNamedAsInAicb(flags);
}

}  // namespace

void DeclareModelFlags(Flags& flags) {
  DeclareShapeFlags(flags);
  DeclareParallelismFlags(flags);
  DeclareCostFlags(flags);
  for (const auto& [spelling, valueName] : kIdleAicbFlags) {
    flags.Add({{std::string(spelling)}, std::string(valueName), "AICB's; has no effect"});
  }
}

ModelJob ReadModelJob(const Flags& flags, Log& log) {
  ModelJob job{.model = ReadShape(flags), .zero = ReadZeroStage(flags)};
  ReadDegrees(flags, job);
  if (flags.Has("--sp") && flags.Has("--no-sp"))
    flags.Fail("--sp and --no-sp contradict each other");
  job.sequenceParallel = !flags.Has("--no-sp") && !flags.IsTurnedOff("--sp");
  job.sequence = CountOr(flags, "--seq", ModelShape::kMostTokens, job.model.context);
  job.model.context = std::max(job.model.context, job.sequence);
  job.microBatch = CountOr(flags, "--micro-batch", 1U << 10U, 1);
  std::optional<Fields> batch = flags.Value("--global-batch");
  job.globalBatch =
      batch ? batch->Count("the number", 1) : std::uint64_t{job.microBatch} * job.dp * job.pp;
  ReadCosts(flags, job);

  std::vector<std::string> idle;
  for (const IdleAicbFlag& flag : kIdleAicbFlags) {
    if (flags.Has(flag.spelling)) idle.emplace_back(flag.spelling);
  }
  if (!idle.empty()) {
    log.Warn(fmt::format("no effect comes of {}: compute times are from FLOPs, for one iteration",
                         JoinAsList(idle, "and")));
  }
  return job;
}

SimaiWorkload GenerateCheckedWorkload(const ModelJob& job, Log& log) {
  SimaiWorkload workload = GenerateWorkload(job);
  const double stateGb = ModelStateBytes(job) / 1e9;
  if (stateGb > job.gpu.memoryGb) {
    log.Warn(fmt::format(
        "weights, gradients and optimiser state take {:.0f} GB a GPU, and the {} has {:g} GB",
        stateGb, job.gpu.name, job.gpu.memoryGb));
  }
  return workload;
}

}  // namespace railyard
