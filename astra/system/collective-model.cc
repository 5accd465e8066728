#include "astra/system/collective-model.h"

#include <utility>

#include "astra/collectives/msccl/msccl-selector.h"

namespace railyard {

std::unique_ptr<AlgorithmSelector> MakeSelector(const Cluster& cluster,
                                                const CollectiveOptions& options, Log& log) {
  if (options.model == CollectiveModel::Simai) {
    return std::make_unique<SimaiSelector>(options.simai, cluster.gpuType);
  }
  NcclSetup setup{options.hardware ? *options.hardware : ProfileOfGpu(cluster.gpuType, log),
                  options.nccl, cluster.ownRank.has_value()};
  return std::make_unique<MscclSelector>(std::move(setup), options.mscclFiles);
}

}  // namespace railyard
