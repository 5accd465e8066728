#include "astra/system/collective-model.h"

#include "astra/collectives/msccl/msccl-selector.h"
#include "astra/collectives/simai/simai-selector.h"

namespace railyard {

void DeclareModelKeys(Settings& settings) {
  settings.Declare({kModelKey, kSimaiModel, "the model, which only --model sets"});
  DeclareHardwareKeys(settings);
  DeclareNcclKeys(settings);
  settings.Declare({MscclSelector::kFilesKey, "", "algorithms in MSCCL XML, separated by colons"});
}

bool FollowsNccl(Settings& settings) {
  return settings.Text(kModelKey) == kNcclModel;
}

std::unique_ptr<AlgorithmSelector> MakeSelector(const Cluster& cluster, Settings& settings,
                                                Log& log) {
  if (!FollowsNccl(settings)) {
    const SimaiSelector::Options options{.nvls = settings.Flag("AS_NVLS_ENABLE"),
                                         .pxn = settings.Flag("AS_PXN_ENABLE")};
    return std::make_unique<SimaiSelector>(options, cluster.gpuType);
  }
  // Real processes have no GPU type, and need a profile only to cut their buffers as NCCL would.
  const bool areProcesses = cluster.ownRank.has_value();
  NcclSetup setup{ChooseHardwareProfile(settings, areProcesses ? "h100" : cluster.gpuType, log),
                  ReadNcclOptions(settings), areProcesses};
  return std::make_unique<MscclSelector>(std::move(setup), settings);
}

}  // namespace railyard
