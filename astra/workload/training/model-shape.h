#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/fields.h"

namespace railyard {

/// A decoder-only transformer. The defaults are GPT-3's.
struct ModelShape {
  // Well beyond any model, and small enough that every count of bytes fits in 64 bits.
  static constexpr std::uint32_t kMostLayers = 1U << 10U;
  static constexpr std::uint32_t kMostHidden = 1U << 17U;
  static constexpr std::uint32_t kMostFfn = 1U << 19U;
  static constexpr std::uint32_t kMostHeads = 1U << 12U;
  static constexpr std::uint32_t kMostExperts = 1U << 11U;
  static constexpr std::uint32_t kMostTopK = 1U << 8U;
  static constexpr std::uint32_t kMostTokens = 1U << 24U;

  std::uint32_t layers = 0;
  std::uint32_t hidden = 0;
  std::uint32_t heads = 0;
  std::uint32_t kvHeads = 0;
  std::uint32_t headSize = 0;
  /// The width of the MLP that every token passes; 0 if there are only routed experts.
  std::uint32_t ffn = 0;
  std::uint32_t experts = 0;
  std::uint32_t expertFfn = 0;
  std::uint32_t topK = 0;
  std::uint32_t vocabulary = 50257;
  /// The sequence length that it was trained on.
  std::uint32_t context = 2048;
  bool learnedPositions = true;
  /// SwiGLU and its kin, with two matrices into the MLP.
  bool gated = false;
  bool biases = true;
  /// The output layer is the embedding table.
  bool tiedEmbeddings = true;
};

/// The weights of the matrices of one layer.
struct LayerMatrices {
  std::uint64_t attentionIn = 0;
  std::uint64_t attentionOut = 0;
  std::uint64_t mlpIn = 0;
  std::uint64_t mlpOut = 0;
  std::uint64_t router = 0;
  std::uint64_t oneExpert = 0;

  /// What tensor parallelism divides, outside the experts.
  std::uint64_t Dense() const { return attentionIn + attentionOut + mlpIn + mlpOut; }
};

LayerMatrices MatricesOf(const ModelShape& model);

/// The parameters that one GPU holds of each part.
struct ParameterShares {
  std::uint64_t embedding = 0;
  /// Of one layer, without its experts.
  std::uint64_t layer = 0;
  std::uint64_t layerExperts = 0;
  std::uint64_t outputTable = 0;
  std::uint64_t outputNorm = 0;
};

ParameterShares SharesOf(const ModelShape& model, std::uint32_t tp, std::uint32_t ep);
std::uint64_t CountParameters(const ModelShape& model);

std::vector<std::string> ModelPresetNames();
/// The preset that the next word names, by its own name or by AICB's model size.
ModelShape ReadModelPreset(Fields& name);

}  // namespace railyard
