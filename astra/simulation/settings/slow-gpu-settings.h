#pragma once

#include <cstdint>

#include "astra/system/slow-gpus.h"
#include "common/settings.h"

namespace railyard {

void DeclareSlowGpuKeys(Settings& settings);
/// Throws InputError for a GPU that is not among the cluster's `ranks`.
SlowGpus ReadSlowGpus(Settings& settings, std::uint32_t ranks);

}  // namespace railyard
