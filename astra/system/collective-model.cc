#include "astra/system/collective-model.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "astra/collectives/msccl/msccl-selector.h"
#include "astra/collectives/simai-selector.h"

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

void WarnOfNvlinkRate(const Cluster& cluster, Settings& settings, Log& log) {
  if (!FollowsNccl(settings)) return;
  const HardwareProfile profile = ChooseHardwareProfile(settings, cluster.gpuType, log);
  const auto nominalBps = static_cast<std::uint64_t>(std::llround(profile.nvlinkGbps * 1e9));
  for (const std::uint64_t bps : cluster.nvLinkBpsOfRank) {
    // Links of a GPU that are rounded one by one may miss the total by a little.
    if (bps == 0 || std::max(bps, nominalBps) - std::min(bps, nominalBps) <= nominalBps / 100) {
      continue;
    }
    log.Warn(fmt::format(
        "the topology gives a GPU {} of NVLink, and the {} profile {}; --model nccl takes the "
        "topology's rate as the nominal one, and charges NVLink's overhead on top",
        FormatRate(bps), profile.name, FormatRate(nominalBps)));
    return;
  }
}

}  // namespace railyard
