#include "astra/workload/training/model-shape.h"

#include <array>
#include <string_view>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

constexpr ModelShape Gpt(std::uint32_t layers, std::uint32_t hidden, std::uint32_t heads) {
  return {.layers = layers,
          .hidden = hidden,
          .heads = heads,
          .kvHeads = heads,
          .headSize = hidden / heads,
          .ffn = 4 * hidden};
}

constexpr ModelShape Llama3(std::uint32_t layers, std::uint32_t hidden, std::uint32_t heads,
                            std::uint32_t ffn) {
  ModelShape model = Gpt(layers, hidden, heads);
  model.kvHeads = 8;
  model.ffn = ffn;
  model.vocabulary = 128256;
  model.context = 8192;
  model.gated = true;
  model.learnedPositions = model.biases = model.tiedEmbeddings = false;
  return model;
}

constexpr ModelShape Mixtral(std::uint32_t layers, std::uint32_t hidden, std::uint32_t heads,
                             std::uint32_t expertFfn, std::uint32_t context) {
  ModelShape model = Llama3(layers, hidden, heads, 0);
  model.experts = 8;
  model.expertFfn = expertFfn;
  model.topK = 2;
  model.vocabulary = 32000;
  model.context = context;
  return model;
}

struct ModelPreset {
  std::string_view name;
  /// What AICB's script takes for --model_size.
  std::string_view aicbSize;
  ModelShape shape;
};

// Table 2.1 of the GPT-3 paper has two slips, 24 heads of 128 in a width of 2,048 and a width of
// 5,140; these are the shapes that its parameter counts imply.
constexpr auto kModelPresets = std::to_array<ModelPreset>({
    {"gpt3-125m", "", Gpt(12, 768, 12)},
    {"gpt3-350m", "", Gpt(24, 1024, 16)},
    {"gpt3-760m", "", Gpt(24, 1536, 16)},
    {"gpt3-1.3b", "", Gpt(24, 2048, 16)},
    {"gpt3-2.7b", "", Gpt(32, 2560, 32)},
    {"gpt3-6.7b", "", Gpt(32, 4096, 32)},
    {"gpt3-13b", "13", Gpt(40, 5120, 40)},
    {"gpt3-175b", "175", Gpt(96, 12288, 96)},
    {"gpt-7b", "7", Gpt(36, 4096, 32)},
    {"gpt-22b", "22", Gpt(48, 6144, 64)},
    {"llama3-8b", "", Llama3(32, 4096, 32, 14336)},
    {"llama3-70b", "", Llama3(80, 8192, 64, 28672)},
    {"llama3-405b", "405", Llama3(126, 16384, 128, 53248)},
    {"mixtral-8x7b", "moe", Mixtral(32, 4096, 32, 14336, 32768)},
    {"mixtral-8x22b", "", Mixtral(56, 6144, 48, 16384, 65536)},
});

}  // namespace

LayerMatrices MatricesOf(const ModelShape& model) {
  const std::uint64_t hidden = model.hidden;
  const std::uint64_t inputs = model.gated ? 2 : 1;
  return {.attentionIn = hidden * (model.heads + 2 * model.kvHeads) * model.headSize,
          .attentionOut = hidden * model.heads * model.headSize,
          .mlpIn = hidden * model.ffn * inputs,
          .mlpOut = hidden * model.ffn,
          .router = hidden * model.experts,
          .oneExpert = hidden * model.expertFfn * (inputs + 1)};
}

ParameterShares SharesOf(const ModelShape& model, std::uint32_t tp, std::uint32_t ep) {
  const LayerMatrices matrices = MatricesOf(model);
  const std::uint64_t hidden = model.hidden;
  const std::uint64_t norm = model.biases ? 2 * hidden : hidden;
  // The biases into a block are divided with their matrices; the two out of it are not.
  const std::uint64_t biases = (matrices.attentionIn + matrices.mlpIn) / hidden / tp + 2 * hidden;
  const std::uint64_t table = hidden * model.vocabulary / tp;
  return {.embedding = table + (model.learnedPositions ? hidden * model.context : 0),
          .layer = matrices.Dense() / tp + matrices.router + 2 * norm + (model.biases ? biases : 0),
          .layerExperts = matrices.oneExpert / tp * (model.experts / ep),
          .outputTable = table,
          .outputNorm = norm};
}

std::uint64_t CountParameters(const ModelShape& model) {
  const ParameterShares all = SharesOf(model, 1, 1);
  return all.embedding + model.layers * (all.layer + all.layerExperts) + all.outputNorm +
         (model.tiedEmbeddings ? 0 : all.outputTable);
}

std::vector<std::string> ModelPresetNames() {
  std::vector<std::string> names;
  names.reserve(kModelPresets.size());
  for (const ModelPreset& preset : kModelPresets) names.emplace_back(preset.name);
  return names;
}

ModelShape ReadModelPreset(Fields& name) {
  const std::string word = name.Word("the model");
  for (const ModelPreset& preset : kModelPresets) {
    if (WithoutSeparators(word) == WithoutSeparators(preset.name) || word == preset.aicbSize) {
      return preset.shape;
    }
  }
  const std::vector<std::string> names = ModelPresetNames();
  name.Fail(fmt::format("the model is {}{}, expected the path of a config.json, {}", Quoted(word),
                        SuggestSpelling(word, names), JoinAsList(names, "or")));
}

}  // namespace railyard
