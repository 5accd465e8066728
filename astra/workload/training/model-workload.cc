#include "astra/workload/training/model-workload.h"

#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

constexpr std::uint64_t kMostGeneratedRows = 5'000'000;
/// Column 12 of every row that AICB writes.
constexpr Picoseconds kAicbUpdateDelay = 100 * kNanosecond;

/// Writes the rows of a job. A step is its compute and then its collective, and the backward pass
/// takes the rows from last to first.
class ModelRows {
 public:
  ModelRows(const ModelJob& job, const SimaiPolicy& policy)
      : m_job(job),
        m_policy(policy),
        m_matrices(MatricesOf(job.model)),
        m_stage(job.countAsAicb ? AicbStageParameters(job) : ExactStageParameters(job)),
        m_activationBytes(kModelValueBytes * job.Tokens() * job.model.hidden) {}

  std::vector<SimaiRow> Write() && {
    AddUpdate();
    const std::size_t first = m_rows.size();
    AddMicroBatch();
    const std::size_t rows = m_rows.size() - first;
    if (m_job.MicroBatches() > kMostGeneratedRows / rows) {
      throw InputError(fmt::format(
          "{} micro-batches of {} rows are more than {} rows; expected a smaller global batch",
          m_job.MicroBatches(), rows, kMostGeneratedRows));
    }
    for (std::uint64_t i = 1; i < m_job.MicroBatches(); ++i) AddMicroBatch();
    AddLossAndNorms();
    return std::move(m_rows);
  }

  std::uint64_t PipelineBytes() const {
    if (m_job.pp == 1) return 0;
    return m_job.sequenceParallel ? m_activationBytes / m_job.tp : m_activationBytes;
  }

 private:
  using enum CollectiveKind;
  using enum GroupSuffix;

  void Add(std::string name, SimaiStep forward, SimaiStep inputGradient = {},
           SimaiStep weightGradient = {}) {
    m_rows.push_back({.name = std::move(name),
                      .steps = {{forward, inputGradient, weightGradient}},
                      .updateDelay = kAicbUpdateDelay,
                      .policy = m_policy});
  }

  static SimaiStep Among(std::uint32_t ranks, GroupSuffix suffix, CollectiveKind kind,
                         std::uint64_t bytes) {
    if (ranks == 1 || bytes == 0) return {};
    return {.collective = kind, .suffix = suffix, .bytes = bytes};
  }
  SimaiStep OverTp(CollectiveKind kind, std::uint64_t bytes) const {
    return Among(m_job.tp, None, kind, bytes);
  }
  /// `group` is None or Dp for the dense weights, as the column needs, and DpEp for the experts'.
  SimaiStep OverReplicas(GroupSuffix group, CollectiveKind kind, std::uint64_t bytes) const {
    return Among(m_job.Replicas() / (group == DpEp ? m_job.ep : 1), group, kind, bytes);
  }
  SimaiStep GatherWeights(GroupSuffix group, std::uint64_t parameters) const {
    return OverReplicas(group, AllGather, kModelValueBytes * parameters);
  }
  SimaiStep ReduceGradients(GroupSuffix group, std::uint64_t parameters) const {
    return OverReplicas(group, m_job.zero == ZeroStage::None ? AllReduce : ReduceScatter,
                        m_job.gradientBytes * parameters);
  }

  static SimaiStep AfterSeconds(double seconds, SimaiStep step) {
    if (seconds * kSecond > kClockRange) {
      throw InputError("a step would compute for over 50 days; expected a smaller micro-batch");
    }
    step.compute = std::llround(seconds * 1e9) * kNanosecond;
    return step;
  }
  SimaiStep After(double flops, SimaiStep step = {}) const {
    return AfterSeconds(flops / (m_job.gpu.peakTflops * 1e12 * m_job.efficiency), step);
  }
  /// A multiplication and an addition for each weight and token, in each of the three phases.
  double MatrixFlops(std::uint64_t weights) const {
    return 2 * static_cast<double>(weights) * static_cast<double>(m_job.Tokens()) / m_job.tp;
  }
  /// Scores and their product with the values, for the half that the causal mask leaves.
  double AttentionFlops() const {
    return MatrixFlops(std::uint64_t{m_job.sequence} * m_job.model.heads * m_job.model.headSize);
  }

  /// These stand first so that the backward pass reaches them last.
  void AddUpdate() {
    const bool gathers = m_job.zero == ZeroStage::Optimiser || m_job.zero == ZeroStage::Gradients;
    const bool reduces = m_job.zero <= ZeroStage::Optimiser;
    // Adam reads the gradient, rewrites three 32-bit values and writes the weight.
    const double touchedBytes = static_cast<double>(OptimisedParameters(m_job)) *
                                static_cast<double>(m_job.gradientBytes + 24 + kModelValueBytes);
    Add("grad_gather", {}, {}, GatherWeights(None, gathers ? m_stage.dense : 0));
    Add("grad_param_comm", {}, {}, ReduceGradients(None, reduces ? m_stage.dense : 0));
    Add("grad_param_compute", {},
        AfterSeconds(touchedBytes / (m_job.gpu.memoryGbPerSecond * 1e9), {}));
    Add("embedding_grads", {}, OverTp(AllReduce, m_activationBytes));
    if (m_job.ep == m_job.Replicas()) return;
    Add("moe_grad_norm1", {}, {}, GatherWeights(DpEp, gathers ? m_stage.experts : 0));
    Add("moe_grad_norm2", {}, {}, ReduceGradients(DpEp, reduces ? m_stage.experts : 0));
  }

  /// A micro-batch runs from embedding_layer to final_column, so their weights' rows lie inside.
  void AddMicroBatch() {
    Add("embedding_layer", OverTp(AllReduce, m_activationBytes));
    OpenShard("embedding_zero", Dp, m_stage.embedding);
    for (std::uint32_t layer = 0; layer < m_job.StageLayers(); ++layer) AddLayer();
    OpenShard("final_zero", Dp, m_stage.output);
    CloseShard("final_zero", Dp, m_stage.output);
    AddColumn("final_column", std::uint64_t{m_job.model.hidden} * m_job.PaddedVocabulary());
  }

  void AddLayer() {
    OpenShard("layer_zero", Dp, m_stage.layer);
    OpenShard("moe_zero", DpEp, m_stage.layerExperts);
    AddAttention();
    if (m_job.model.ffn > 0) {
      AddColumn("mlp_column", m_matrices.mlpIn);
      AddRow("mlp_row", m_matrices.mlpOut, 0, 0);
    }
    if (m_job.model.experts > 0) AddExperts();
    CloseShard("moe_zero", DpEp, m_stage.layerExperts);
    CloseShard("layer_zero", Dp, m_stage.layer);
  }

  /// Before weights that ZeRO divides: gathers them going forward, and scatters their gradients
  /// coming back, since no rank has room to accumulate those over micro-batches.
  void OpenShard(const std::string& name, GroupSuffix group, std::uint64_t parameters) {
    const SimaiStep reduce = ReduceGradients(group == Dp ? None : group, parameters);
    if (m_job.zero < ZeroStage::Gradients || !reduce.collective) return;
    Add(name, GatherWeights(group, m_job.zero == ZeroStage::Weights ? parameters : 0), {}, reduce);
  }

  /// After them: gathers them again for the backward pass.
  void CloseShard(const std::string& name, GroupSuffix group, std::uint64_t parameters) {
    const SimaiStep gather = GatherWeights(group, parameters);
    if (m_job.zero == ZeroStage::Weights && gather.collective) Add(name, {}, gather);
  }

  /// A matrix that tensor parallelism divides by its outputs.
  void AddColumn(std::string name, std::uint64_t weights) {
    const double flops = MatrixFlops(weights);
    const bool sp = m_job.sequenceParallel;
    Add(std::move(name), After(flops, OverTp(AllGather, sp ? m_activationBytes : 0)),
        After(flops, OverTp(sp ? ReduceScatter : AllReduce, m_activationBytes)), After(flops));
  }

  /// A matrix that it divides by its inputs, with any other work that comes before it.
  void AddRow(std::string name, std::uint64_t weights, double forwardFlops, double backwardFlops) {
    const double flops = MatrixFlops(weights);
    const bool sp = m_job.sequenceParallel;
    Add(std::move(name),
        After(flops + forwardFlops, OverTp(sp ? ReduceScatter : AllReduce, m_activationBytes)),
        After(flops + backwardFlops, OverTp(AllGather, sp ? m_activationBytes : 0)), After(flops));
  }

  void AddAttention() {
    const double forward = AttentionFlops();
    const double backward = (m_job.recomputeAttention ? 3 : 2) * forward;
    AddColumn("attention_column", m_matrices.attentionIn);
    if (m_job.cp == 1) {
      AddRow("attention_row", m_matrices.attentionOut, forward, backward);
      return;
    }
    // Each rank needs the whole sequence's keys and values, in both passes.
    const std::uint64_t bytes = 2 * kModelValueBytes * m_job.microBatch * m_job.sequence *
                                (m_job.model.kvHeads / m_job.tp) * m_job.model.headSize;
    const SimaiStep gather = Among(m_job.cp, Cp, AllGather, bytes);
    Add("attention_context", gather, After(backward, Among(m_job.cp, Cp, ReduceScatter, bytes)));
    Add("attention_context", After(forward), gather);
    AddRow("attention_row", m_matrices.attentionOut, 0, 0);
  }

  /// Megatron's all-to-all dispatcher: token counts, dispatch, the experts between a gather and a
  /// scatter over TP, and the return.
  void AddExperts() {
    const ModelShape& model = m_job.model;
    const std::uint64_t routedBytes = m_activationBytes * model.topK;
    const SimaiStep exchange = Among(m_job.ep, Ep, AllToAll, routedBytes / m_job.tp);
    const SimaiStep gather = OverTp(AllGather, routedBytes);
    const double router = MatrixFlops(m_matrices.router);
    const SimaiStep experts =
        After(MatrixFlops(m_matrices.oneExpert) * model.topK, OverTp(ReduceScatter, routedBytes));
    const std::uint64_t countBytes = kModelValueBytes * m_job.ep * model.experts * m_job.tp;
    Add("mlp_moelayer", After(router, OverTp(AllGather, countBytes)), After(router), After(router));
    Add("mlp_moelayer", exchange, exchange);
    Add("mlp_moelayer", gather, experts, {.compute = experts.compute});
    Add("mlp_moelayer", experts, gather);
    Add("mlp_moelayer", exchange, exchange);
  }

  /// A 32-bit value for each token, three times over, and then four scalars.
  void AddLossAndNorms() {
    for (int i = 1; i <= 3; ++i) {
      Add(fmt::format("cross_entropy{}", i), OverTp(AllReduce, 4 * m_job.Tokens()));
    }
    for (int i = 1; i <= 4; ++i) Add(fmt::format("optimizer{}", i), OverTp(AllReduce, 4));
  }

  const ModelJob& m_job;
  SimaiPolicy m_policy;
  LayerMatrices m_matrices;
  StageParameters m_stage;
  std::uint64_t m_activationBytes;
  std::vector<SimaiRow> m_rows;
};

}  // namespace

SimaiWorkload GenerateWorkload(const ModelJob& job) {
  CheckModelJob(job);
  Fields policyName = Fields::Of("HYBRID_TRANSFORMER_FWD_IN_BCKWD", {});
  SimaiWorkload workload;
  workload.policy = ReadSimaiPolicy(policyName, "the policy");
  ModelRows rows(job, workload.policy);
  workload.ppBytes = rows.PipelineBytes();
  workload.rows = std::move(rows).Write();
  workload.tp = job.tp;
  workload.cp = job.cp;
  workload.ep = job.ep;
  workload.pp = job.pp;
  workload.vpp = job.StageLayers();
  workload.ga = static_cast<std::uint32_t>(job.MicroBatches());
  workload.allGpus = job.Gpus();
  return workload;
}

}  // namespace railyard
