#include "astra/workload/training/hugging-face-config.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>

#include <fmt/core.h>

#include "astra/workload/traces/json-stream.h"

namespace railyard {
namespace {

/// A config does not say these things: its model_type implies them. Any other type is taken to be
/// built like Llama, with a gated MLP, rotary positions and no biases.
struct UngatedFamily {
  std::string_view modelType;
  bool learnedPositions;
  bool biases;
};

constexpr auto kUngatedFamilies = std::to_array<UngatedFamily>({
    {"gpt2", true, true},
    {"gpt_neo", true, true},
    {"gpt_bigcode", true, true},
    {"opt", true, true},
    {"gpt_neox", false, true},
    {"gptj", false, true},
    {"bloom", false, true},
    {"phi", false, true},
    {"starcoder2", false, true},
    {"falcon", false, false},
    {"mpt", false, false},
    {"nemotron", false, false},
});

/// The names that one quantity has in different families, the usual one first.
using ConfigKeys = std::initializer_list<std::string_view>;

std::uint32_t ConfigCount(const JsonValue& config, ConfigKeys keys, std::uint32_t most,
                          std::optional<std::uint32_t> otherwise = {}) {
  for (const std::string_view key : keys) {
    if (!config[key].Exists()) continue;
    const auto count = static_cast<std::uint32_t>(config[key].Count(key, most));
    if (count == 0 && otherwise != 0U) config[key].Reject(key, "at least 1");
    return count;
  }
  if (!otherwise) config[*keys.begin()].Reject(*keys.begin(), "a whole number");
  return *otherwise;
}

void RefuseOtherArchitectures(const JsonValue& config) {
  const auto refuse = [&](std::string_view key, std::int64_t most, std::string_view what) {
    const JsonValue value = config[key];
    if (value.Integer().value_or(value.IsTrue() ? 1 : 0) <= most) return;
    throw InputError(value.Where(),
                     fmt::format("{} means {}; expected a decoder whose layers are all alike, with "
                                 "ordinary or grouped-query attention. Give the nearest such shape "
                                 "by flags",
                                 key, what));
  };
  refuse("is_encoder_decoder", 0, "an encoder and a decoder");
  refuse("kv_lora_rank", 0, "latent attention");
  refuse("first_k_dense_replace", 0, "dense layers among expert layers");
  for (const auto* key : {"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_freq",
                          "expert_layer_period"}) {
    refuse(key, 1, "dense layers among expert layers");
  }
}

void ReadConfigAttention(const JsonValue& config, ModelShape& model) {
  constexpr std::uint32_t kMost = ModelShape::kMostHeads;
  model.heads =
      ConfigCount(config, {"num_attention_heads", "n_head", "n_heads", "num_heads"}, kMost);
  model.kvHeads = ConfigCount(config, {"num_key_value_heads", "num_kv_heads"}, kMost,
                              config["multi_query"].IsTrue() ? 1 : model.heads);
  model.headSize = ConfigCount(config, {"head_dim"}, kMost, model.hidden / model.heads);
}

void ReadConfigMlp(const JsonValue& config, ModelShape& model) {
  constexpr std::uint32_t kMost = ModelShape::kMostFfn;
  model.ffn = ConfigCount(config, {"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"},
                          kMost, 4 * model.hidden);
  model.experts = ConfigCount(config, {"num_local_experts", "num_experts", "n_routed_experts"},
                              ModelShape::kMostExperts, 0);
  if (model.experts == 0) return;
  model.topK = ConfigCount(config, {"num_experts_per_tok"}, ModelShape::kMostTopK);
  model.expertFfn = ConfigCount(config, {"moe_intermediate_size"}, kMost, model.ffn);
  model.ffn = ConfigCount(config, {"shared_expert_intermediate_size"}, kMost, 0) +
              ConfigCount(config, {"n_shared_experts"}, ModelShape::kMostTopK, 0) * model.expertFfn;
}

ModelShape ShapeOfConfig(const JsonValue& whole) {
  if (!whole.IsObject()) whole.Reject("the file", "an object with keys such as hidden_size");
  // A multimodal model keeps its language model here.
  const JsonValue config = whole["text_config"].Or(whole);
  RefuseOtherArchitectures(config);
  ModelShape model;
  model.hidden =
      ConfigCount(config, {"hidden_size", "n_embd", "n_embed", "d_model"}, ModelShape::kMostHidden);
  model.layers = ConfigCount(config, {"num_hidden_layers", "n_layer", "n_layers", "num_layers"},
                             ModelShape::kMostLayers);
  model.vocabulary = ConfigCount(config, {"vocab_size"}, ModelShape::kMostTokens);
  model.context = ConfigCount(config, {"max_position_embeddings", "n_positions", "max_seq_len"},
                              ModelShape::kMostTokens, model.context);
  ReadConfigAttention(config, model);
  ReadConfigMlp(config, model);

  const auto* family = std::find_if(
      kUngatedFamilies.begin(), kUngatedFamilies.end(),
      [&](const UngatedFamily& known) { return known.modelType == config["model_type"].Text(); });
  model.gated = family == kUngatedFamilies.end();
  model.learnedPositions = !model.gated && family->learnedPositions;
  model.biases = !model.gated && family->biases;
  const JsonValue tied = config["tie_word_embeddings"].Or(whole["tie_word_embeddings"]);
  // Hugging Face ties them by default, but the classes of these families do not.
  const std::string type(config["model_type"].Text());
  const bool isUntiedFamily = type == "llama" || type == "mistral" || type == "mixtral" ||
                              type.starts_with("qwen") || type == "gpt_neox";
  model.tiedEmbeddings = tied.Exists() ? tied.IsTrue() : !isUntiedFamily;
  return model;
}

}  // namespace

ModelShape ReadHuggingFaceConfig(const std::filesystem::path& path) {
  TraceInput input(path);
  ModelShape model;
  StreamJson(input, {{.take = [&](const JsonValue& config) { model = ShapeOfConfig(config); }}});
  return model;
}

}  // namespace railyard
