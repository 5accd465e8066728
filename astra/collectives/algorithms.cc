#include "astra/collectives/algorithms.h"

#include <stdexcept>
#include <string>

#include "astra/collectives/chain.h"
#include "astra/collectives/direct.h"
#include "astra/collectives/dissemination.h"
#include "astra/collectives/ring.h"
#include "astra/collectives/simai/nvls.h"
#include "astra/collectives/simai/pxn-ring.h"

namespace railyard {
namespace {

template <typename Plan>
std::unique_ptr<CollectivePlan> MakePlan(const CollectiveRequest& request,
                                         const GroupLayout& layout) {
  return std::make_unique<Plan>(request, layout);
}

}  // namespace

const std::vector<Algorithm>& Algorithms() {
  using enum CollectiveKind;
  static const std::vector<Algorithm> kAlgorithms = {
      {"ring",
       "one ring for each GPU of a server",
       {AllReduce, AllGather, ReduceScatter},
       MakePlan<RingPlan>},
      {"ring_pxn",
       "rings that cross NVLink to stay on their rail",
       {AllReduce, AllGather, ReduceScatter},
       MakePlan<PxnRingPlan>},
      {"nvls", "reduction in the NVSwitches", {AllReduce}, MakePlan<NvlsPlan>},
      {"direct",
       "every share straight to its receiver, all at once",
       {AllToAll, Gather, Scatter, SendReceive, Incast, Multicast, AllGather, ReduceScatter},
       MakePlan<DirectPlan>},
      {"chain", "slices pipelined from rank to rank", {Broadcast, Reduce}, MakePlan<ChainPlan>},
      {"dissemination",
       "signals over distances that double",
       {Barrier},
       MakePlan<DisseminationPlan>},
  };
  return kAlgorithms;
}

const Algorithm& AlgorithmNamed(std::string_view name) {
  for (const Algorithm& algorithm : Algorithms()) {
    if (algorithm.name == name) return algorithm;
  }
  throw std::invalid_argument("no collective algorithm is named " + std::string(name));
}

const Algorithm& UsualAlgorithmFor(CollectiveKind kind) {
  for (const Algorithm& algorithm : Algorithms()) {
    if (std::count(algorithm.kinds.begin(), algorithm.kinds.end(), kind) > 0) return algorithm;
  }
  throw std::invalid_argument("no algorithm runs " + std::string(NameOf(kind)));
}

}  // namespace railyard
