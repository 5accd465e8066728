#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "astra/collectives/algorithm-selector.h"
#include "astra/collectives/nccl/hardware-profile.h"
#include "astra/collectives/nccl/nccl-options.h"
#include "astra/collectives/simai/simai-selector.h"
#include "astra/system/network-api.h"
#include "common/log.h"

namespace railyard {

enum class CollectiveModel : std::uint8_t {
  Nccl,   ///< collectives run as NCCL's do, and pipelines as Megatron's
  Simai,  ///< SimAI's algorithms and training loop, with their quirks
};

/// How collectives are planned. Each model ignores the other's fields.
struct CollectiveOptions {
  CollectiveModel model = CollectiveModel::Nccl;

  /// Without it, the stock profile of the cluster's GPUs.
  std::optional<HardwareProfile> hardware;
  NcclOptions nccl;
  /// The first of these algorithms that fits a collective replaces NCCL's choice.
  std::vector<std::filesystem::path> mscclFiles;

  SimaiSelector::Options simai;
  /// Paid by every simulated chunk before it starts.
  Picoseconds simaiSendLatency = 6 * kMicrosecond;
};

std::unique_ptr<AlgorithmSelector> MakeSelector(const Cluster& cluster,
                                                const CollectiveOptions& options, Log& log);

}  // namespace railyard
