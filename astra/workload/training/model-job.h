#pragma once

#include <cstdint>

#include "astra/workload/training/gpu-sheet.h"
#include "astra/workload/training/model-shape.h"

namespace railyard {

/// Weights and activations are 16-bit.
inline constexpr std::uint64_t kModelValueBytes = 2;

/// What the data-parallel ranks divide among them, each stage adding to the one before.
enum class ZeroStage : std::uint8_t { None, Optimiser, Gradients, Weights };

/// A model, and how it is trained.
struct ModelJob {
  ModelShape model;
  std::uint32_t tp = 1;
  std::uint32_t cp = 1;
  std::uint32_t dp = 1;
  std::uint32_t pp = 1;
  std::uint32_t ep = 1;
  ZeroStage zero = ZeroStage::Optimiser;
  bool sequenceParallel = true;
  bool recomputeAttention = false;
  std::uint64_t globalBatch = 1;
  std::uint32_t microBatch = 1;
  std::uint32_t sequence = 2048;
  std::uint32_t gradientBytes = 4;
  /// Each GPU's part of the vocabulary is padded to a multiple of this.
  std::uint32_t vocabularyMultiple = 128;
  /// Sizes the data-parallel collectives as AICB does; see docs/from-simai.md.
  bool countAsAicb = false;
  GpuSheet gpu;
  /// The share of the GPU's peak that it reaches while it computes.
  double efficiency = 0.5;

  /// The ranks that hold the same weights.
  std::uint32_t Replicas() const { return dp * cp; }
  std::uint32_t Gpus() const { return tp * Replicas() * pp; }
  std::uint32_t StageLayers() const { return model.layers / pp; }
  std::uint64_t MicroBatches() const { return globalBatch / microBatch / dp; }
  /// Of one micro-batch on one rank.
  std::uint64_t Tokens() const { return std::uint64_t{microBatch} * sequence / cp; }
  std::uint32_t PaddedVocabulary() const;
};

/// Throws InputError, with the reason, unless the model and the batch divide as the job asks.
void CheckModelJob(const ModelJob& job);

/// What a GPU of the fullest pipeline stage holds.
struct StageParameters {
  std::uint64_t embedding = 0;
  std::uint64_t layer = 0;
  std::uint64_t layerExperts = 0;
  std::uint64_t output = 0;
  /// The whole stage, without and within its experts.
  std::uint64_t dense = 0;
  std::uint64_t experts = 0;
};

StageParameters ExactStageParameters(const ModelJob& job);
StageParameters AicbStageParameters(const ModelJob& job);

/// The parameters that one GPU's optimiser updates.
std::uint64_t OptimisedParameters(const ModelJob& job);
/// Of weights, gradients and Adam's state on one GPU. Activations come on top.
double ModelStateBytes(const ModelJob& job);

}  // namespace railyard
