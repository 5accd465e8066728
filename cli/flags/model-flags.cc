#include "cli/flags/model-flags.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "astra/workload/training/hugging-face-config.h"
#include "cli/flags/flag-values.h"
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

void DeclareShapeFlags(CommandLine& line) {
  line.Add({{"-m", "--model", "--model_size"},
            "NAME",
            "a Hugging Face config.json or its folder, " + JoinAsList(ModelPresetNames(), "or") +
                ". The next flags change its shape, or without it describe a GPT"});
  line.Add({{"--layers", "--num_layers"}, "N", "transformer layers"});
  line.Add({{"--hidden", "--hidden_size"}, "N", "the model's width"});
  line.Add({{"--heads", "--num_attention_heads"}, "N", "attention heads"});
  line.Add({{"--kv-heads"}, "N", "key-value heads, for grouped-query attention"});
  line.Add({{"--ffn", "--ffn_hidden_size"}, "N", "the width of the MLP, or of each expert"});
  line.Add({{"--vocab", "--vocab_size"}, "N", "tokens in the vocabulary (a GPT's: 50257)"});
  line.Add({{"--max_position_embeddings"}, "N", "learned positions (default: the sequence)"});
  line.Add({{"--swiglu", "--gated_linear_unit"}, "", "a gated MLP"});
  // A command in AICB's README gives --num_experts twice, and the last counts.
  line.AddRepeatable(
      {{"--experts", "--num_experts"}, "N", "experts in each layer, in place of the MLP"});
  line.Add({{"--topk", "--moe_router_topk"}, "N", "experts that a token goes to"});
  line.Add({{"--moe_enable"}, "", "insists that the model has experts"});
}

void DeclareParallelismFlags(CommandLine& line) {
  line.Add({{"-g", "--gpus", "--world_size"}, "N", "GPUs (default: tp x cp x dp x pp)"});
  line.Add({{"--tp", "--tensor_model_parallel_size"}, "N", "tensor parallelism (default 1)"});
  line.Add({{"--cp", "--context-parallel-size"}, "N", "context parallelism (default 1)"});
  line.Add({{"--dp"}, "N", "data parallelism (default: what the GPUs leave)"});
  line.Add({{"--pp", "--pipeline_model_parallel"}, "N", "pipeline stages (default 1)"});
  line.Add({{"--ep", "--expert_model_parallel_size"}, "N", "expert parallelism (default 1)"});
  line.Add({{"--zero", "--stage"}, "N", "ZeRO stage, 0 to 3 (default 1)"});
  line.Add({{"--fsdp"}, "", "the same as --zero 3"});
  line.Add({{"--frame"}, "NAME", "Megatron, or DeepSpeed, which makes --zero 3 the default"});
  line.Add({{"--sp", "--enable_sequence_parallel"}, "", "sequence parallelism (the default)"});
  line.Add({{"--no-sp"}, "", "all-reduce in place of sequence parallelism"});
  line.Add({{"--global-batch", "--global_batch"}, "N", "sequences (default: pp micro-batches)"});
  line.Add({{"--micro-batch", "--micro_batch"}, "N", "sequences in a micro-batch (default 1)"});
  line.Add({{"--seq", "--seq-length", "--seq_length"}, "N", "tokens (default: the model's)"});
}

void DeclareCostFlags(CommandLine& line) {
  line.Add({{"--gpu", "--gpu_type"}, "NAME", "the GPU, such as A100 or B200 (default H100)"});
  line.Add({{"--peak-tflops"}, "X", "dense TFLOP/s, in place of the GPU's"});
  line.Add({{"--efficiency"}, "X", "the share of the peak reached in compute (default 0.5)"});
  line.Add({{"--recompute", "--recompute_activations"}, "", "repeats attention going backward"});
  line.Add({{"--dtype"}, "TYPE", "of weights and activations: bfloat16 (default) or float16"});
  line.Add({{"--grad-dtype"}, "TYPE", "of gradients: float32 (default), bfloat16 or float16"});
  line.Add({{"--make_vocab_size_divisible_by"}, "N", "pads a GPU's vocabulary (default 128)"});
  line.Add({{"--count"},
            "HOW",
            "of the parameters that DP collectives carry: exact (the default), or aicb, which is "
            "the default for a GPT named as AICB does, by -m 13 or --num_layers"});
}

std::uint32_t CountOr(const CommandLine& line, std::string_view flag, std::uint32_t most,
                      std::uint32_t otherwise) {
  return CountOfFlag(line, flag, 1, most).value_or(otherwise);
}

/// Whether a flag was typed in just this spelling.
bool IsSpelt(const CommandLine& line, std::string_view spelling) {
  return std::ranges::any_of(line.Words(), [&](std::string_view word) {
    return word.substr(0, word.find('=')) == spelling;
  });
}

bool NamesConfig(const CommandLine& line) {
  const std::filesystem::path name = line.Text("--model");
  return name.has_parent_path() || name.extension() == ".json" ||
         (!name.empty() && std::filesystem::exists(name / "config.json"));
}

ModelShape ReadBaseShape(const CommandLine& line) {
  if (NamesConfig(line)) {
    const std::filesystem::path path = line.Text("--model");
    return ReadHuggingFaceConfig(std::filesystem::is_directory(path) ? path / "config.json" : path);
  }
  if (auto name = line.Value("--model")) return ReadModelPreset(*name);
  if (!line.Has("--layers") || !line.Has("--hidden") || !line.Has("--heads")) {
    line.Fail("no model, expected --model NAME, or --layers, --hidden and --heads");
  }
  return {};
}

void ReadAttentionFlags(const CommandLine& line, ModelShape& model) {
  const bool grouped = model.kvHeads != model.heads;
  model.heads = CountOr(line, "--heads", ModelShape::kMostHeads, model.heads);
  model.kvHeads =
      CountOr(line, "--kv-heads", ModelShape::kMostHeads, grouped ? model.kvHeads : model.heads);
  if (!line.Has("--hidden") && !line.Has("--heads")) return;
  if (model.hidden % model.heads != 0) {
    throw InputError(fmt::format("the hidden size is {}, expected a multiple of the {} heads",
                                 model.hidden, model.heads));
  }
  model.headSize = model.hidden / model.heads;
}

void ReadMlpFlags(const CommandLine& line, ModelShape& model) {
  const bool hadExperts = model.experts > 0;
  if (!line.Has("--model")) {
    // A gated MLP is narrower, so as to have as many weights; Megatron rounds it down to 64.
    model.ffn = model.gated ? std::max(model.hidden * 8 / 3 / 64, 1U) * 64 : 4 * model.hidden;
  }
  if (IsSpelt(line, "--experts")) line.ExpectOneValue("--experts");
  model.experts = CountOr(line, "--experts", ModelShape::kMostExperts, model.experts);
  if (model.experts == 0 && (line.Has("--topk") || line.Has("--moe_enable"))) {
    line.Fail("the model has no experts, expected --experts N");
  }
  if (model.experts > 0 && !hadExperts) {
    std::swap(model.ffn, model.expertFfn);
    model.topK = 1;
  }
  model.topK = CountOr(line, "--topk", ModelShape::kMostTopK, model.topK);
  std::uint32_t& width = model.experts > 0 ? model.expertFfn : model.ffn;
  width = CountOr(line, "--ffn", ModelShape::kMostFfn, width);
}

ModelShape ReadShape(const CommandLine& line) {
  ModelShape model = ReadBaseShape(line);
  model.layers = CountOr(line, "--layers", ModelShape::kMostLayers, model.layers);
  model.hidden = CountOr(line, "--hidden", ModelShape::kMostHidden, model.hidden);
  model.vocabulary = CountOr(line, "--vocab", ModelShape::kMostTokens, model.vocabulary);
  model.context =
      CountOr(line, "--max_position_embeddings", ModelShape::kMostTokens, model.context);
  model.gated = model.gated || line.Has("--swiglu");
  ReadAttentionFlags(line, model);
  ReadMlpFlags(line, model);
  return model;
}

void ReadDegrees(const CommandLine& line, ModelJob& job) {
  job.tp = CountOr(line, "--tp", ModelShape::kMostHeads, 1);
  job.cp = CountOr(line, "--cp", 1U << 12U, 1);
  job.pp = CountOr(line, "--pp", ModelShape::kMostLayers, 1);
  job.ep = CountOr(line, "--ep", ModelShape::kMostExperts, 1);
  const std::uint64_t replica = std::uint64_t{job.tp} * job.cp * job.pp;
  const std::uint32_t gpus = CountOr(line, "--gpus", kMostJobGpus, 0);
  const std::string product = fmt::format("tp {} x cp {} x pp {}", job.tp, job.cp, job.pp);
  if (gpus % replica != 0) {
    throw InputError(fmt::format("there are {} GPUs, expected a multiple of {}, which is {}", gpus,
                                 replica, product));
  }
  job.dp = CountOr(line, "--dp", kMostJobGpus,
                   gpus == 0 ? 1 : static_cast<std::uint32_t>(gpus / replica));
  const std::uint64_t needed = replica * job.dp;
  if (gpus == 0 ? needed > kMostJobGpus : needed != gpus) {
    throw InputError(fmt::format("{} x dp {} is {} GPUs, expected {}", product, job.dp, needed,
                                 gpus == 0 ? fmt::format("at most {}", kMostJobGpus)
                                           : fmt::format("the {} of --gpus", gpus)));
  }
}

ZeroStage ReadZeroStage(const CommandLine& line) {
  std::optional<Fields> frame = line.Value("--frame");
  const bool deepSpeed = frame && frame->Choice("the framework", {"Megatron", "DeepSpeed"}) == 1;
  std::optional<Fields> given = line.Value("--zero");
  if (!given) return deepSpeed || line.Has("--fsdp") ? ZeroStage::Weights : ZeroStage::Optimiser;
  const auto stage = static_cast<ZeroStage>(given->Count("the stage", 0, 3));
  if (line.Has("--fsdp") && stage != ZeroStage::Weights) {
    given->Fail("--fsdp means stage 3; expected only one of the two");
  }
  return stage;
}

/// Whether the model is given as on AICB's command lines: -m 13, or --num_layers and the like.
bool IsNamedAsInAicb(const CommandLine& line) {
  if (line.Has("--model")) return !NamesConfig(line) && ParseNumber(line.Text("--model"));
  return IsSpelt(line, "--num_layers");
}

void ReadCosts(const CommandLine& line, ModelJob& job) {
  Fields gpu = line.Value("--gpu").value_or(Fields::Of("H100", {}));
  job.gpu = ReadGpuSheet(gpu);
  if (auto peak = line.Value("--peak-tflops")) {
    job.gpu.peakTflops = peak->Number("the peak", 0.001, 1e9);
  }
  if (auto share = line.Value("--efficiency")) job.efficiency = share->Number("the share", 0.01, 1);
  if (auto type = line.Value("--dtype")) type->Choice("the type", {"bfloat16", "float16"});
  if (auto type = line.Value("--grad-dtype")) {
    job.gradientBytes = type->Choice("the type", {"float32", "bfloat16", "float16"}) == 0 ? 4 : 2;
  }
  job.recomputeAttention = line.Has("--recompute");
  job.vocabularyMultiple =
      CountOr(line, "--make_vocab_size_divisible_by", 1U << 12U, job.vocabularyMultiple);
  std::optional<Fields> count = line.Value("--count");
  job.countAsAicb = count ? count->Choice("the count", {"exact", "aicb"}) == 1
                          : job.model.learnedPositions && IsNamedAsInAicb(line);
}

}  // namespace

void DeclareModelFlags(CommandLine& line) {
  DeclareShapeFlags(line);
  DeclareParallelismFlags(line);
  DeclareCostFlags(line);
  for (const auto& [spelling, valueName] : kIdleAicbFlags) {
    line.Add({{std::string(spelling)}, std::string(valueName), "AICB's; has no effect"});
  }
}

ModelJob ReadModelJob(const CommandLine& line, Log& log) {
  ModelJob job{.model = ReadShape(line), .zero = ReadZeroStage(line)};
  ReadDegrees(line, job);
  if (line.Has("--sp") && line.Has("--no-sp")) line.Fail("--sp and --no-sp contradict each other");
  job.sequenceParallel = !line.Has("--no-sp");
  job.sequence = CountOr(line, "--seq", ModelShape::kMostTokens, job.model.context);
  job.model.context = std::max(job.model.context, job.sequence);
  job.microBatch = CountOr(line, "--micro-batch", 1U << 10U, 1);
  std::optional<Fields> batch = line.Value("--global-batch");
  job.globalBatch =
      batch ? batch->Count("the number", 1) : std::uint64_t{job.microBatch} * job.dp * job.pp;
  ReadCosts(line, job);

  std::vector<std::string> idle;
  for (const IdleAicbFlag& flag : kIdleAicbFlags) {
    if (line.Has(flag.spelling)) idle.emplace_back(flag.spelling);
  }
  if (!idle.empty()) {
    log.Warn(fmt::format("no effect comes of {}: compute times are from FLOPs, for one iteration",
                         JoinAsList(idle, "and")));
  }
  return job;
}

}  // namespace railyard
