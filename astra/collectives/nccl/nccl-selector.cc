#include "astra/collectives/nccl/nccl-selector.h"

#include <utility>

#include "astra/collectives/nccl/forests.h"
#include "astra/collectives/nccl/pacing.h"
#include "astra/collectives/nccl/pat.h"
#include "astra/collectives/nccl/send-receive.h"
#include "astra/collectives/nccl/sliced-ring.h"
#include "astra/collectives/nccl/tuner.h"

namespace railyard {
namespace {

constexpr std::size_t kSendsAndReceives = kNcclAlgorithms;

/// Those that NCCL has no kernel for are empty.
constexpr std::array<std::array<std::string_view, kProtocols>, kNcclAlgorithms + 1> kChoiceNames = {
    {
        {"tree/LL", "tree/LL128", "tree/Simple"},
        {"ring/LL", "ring/LL128", "ring/Simple"},
        {"", "", "collnet_direct/Simple"},
        {"", "", "collnet_chain/Simple"},
        {"", "", "nvls/Simple"},
        {"", "", "nvls_tree/Simple"},
        {"", "", "pat/Simple"},
        {"p2p/LL", "", "p2p/Simple"},
    }};

/// NCCL has no barrier. PyTorch's is an all-reduce of one number.
CollectiveRequest AsNcclRuns(const CollectiveRequest& request) {
  if (request.kind != CollectiveKind::Barrier) return request;
  return {.kind = CollectiveKind::AllReduce, .bytes = sizeof(float)};
}

std::unique_ptr<CollectivePlan> PlanChoice(const CollectiveRequest& request,
                                           const NcclCommunicator& comm, NcclChoice choice) {
  const auto onForest = [&](Forest forest) {
    return std::make_unique<ForestPlan>(request.kind, comm, choice.protocol, std::move(forest));
  };
  switch (choice.algorithm) {
    case NcclAlgorithm::Tree:
      return onForest(DoubleBinaryTrees(request, comm, choice.protocol));
    case NcclAlgorithm::CollNetDirect:
    case NcclAlgorithm::CollNetChain:
      return onForest(CollNetTrees(request, comm, choice.algorithm));
    case NcclAlgorithm::Nvls:
    case NcclAlgorithm::NvlsTree:
      return onForest(NvlsTrees(request, comm, choice.algorithm));
    case NcclAlgorithm::Pat:
      return std::make_unique<PatPlan>(request, comm);
    case NcclAlgorithm::Ring:
      break;
  }
  if (IsRooted(request.kind)) {
    return onForest(RingChains(request, comm, choice.protocol));
  }
  return std::make_unique<SlicedRingPlan>(request, comm, choice.protocol);
}

}  // namespace

NcclSelector::NcclSelector(NcclSetup setup) : m_setup(std::move(setup)) {
  for (std::size_t i = 0; i < kChoiceNames.size() * kProtocols; ++i) {
    const std::size_t algorithm = i / kProtocols;
    const auto protocol = static_cast<Protocol>(i % kProtocols);
    const auto plan = [this, algorithm, protocol](
                          const CollectiveRequest& request,
                          const GroupLayout& layout) -> std::unique_ptr<CollectivePlan> {
      const NcclCommunicator comm(m_setup, layout);
      if (algorithm == kSendsAndReceives) {
        return std::make_unique<SendReceivePlan>(request, comm, protocol);
      }
      return PlanChoice(AsNcclRuns(request), comm,
                        {static_cast<NcclAlgorithm>(algorithm), protocol});
    };
    m_algorithms.push_back({.name = kChoiceNames.at(algorithm).at(i % kProtocols), .plan = plan});
  }
}

Selection NcclSelector::Select(const CollectiveRequest& request, const GroupLayout& layout,
                               bool /*tensorParallel*/) const {
  const NcclCommunicator comm(m_setup, layout);
  const CollectiveRequest tuned = AsNcclRuns(request);
  if (!tuned.shares.empty() ||
      std::count(kTunedCollectives.begin(), kTunedCollectives.end(), tuned.kind) == 0) {
    return {Named(kSendsAndReceives, ProtocolOfSends(request, comm))};
  }
  const NcclOptions& options = m_setup.options;
  std::string_view caveat;
  auto choice = Tune(comm, tuned.kind, tuned.bytes, options.algorithms, options.protocols);
  if (!choice) {
    caveat =
        "NCCL_ALGO and NCCL_PROTO allow nothing that can run some of the collectives on their "
        "groups, so those use the ring";
    Permissions onlyRing;
    onlyRing.Set(tuned.kind, 1U << static_cast<std::uint32_t>(NcclAlgorithm::Ring));
    choice = Tune(comm, tuned.kind, tuned.bytes, onlyRing, options.protocols);
  }
  const NcclChoice chosen = choice.value_or(NcclChoice());
  return {Named(static_cast<std::size_t>(chosen.algorithm), chosen.protocol), caveat};
}

Picoseconds NcclSelector::LeastPreparation() const {
  return kLeastStepLatency;
}

LayoutDetail NcclSelector::Detail() const {
  return m_setup.options.collNet ? LayoutDetail::Leaves : LayoutDetail::Links;
}

}  // namespace railyard
