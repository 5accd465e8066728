#pragma once

#include "astra/collectives/nccl/nccl-options.h"
#include "common/settings.h"

namespace railyard {

/// NCCL's environment variables, as keys.
void DeclareNcclKeys(Settings& settings);
NcclOptions ReadNcclOptions(Settings& settings);

}  // namespace railyard
