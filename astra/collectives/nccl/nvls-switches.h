#pragma once

#include <cstdint>
#include <vector>

#include "astra/collectives/group-layout.h"

namespace railyard {

/// NVLink spreads each head's traffic over all the NVSwitches by their rates. This cuts it into the
/// fewest equal trees, a `multiple` for each head, that load a GPU's links nearly so. Gives each
/// tree's NVSwitch, head by head.
std::vector<std::uint32_t> NvSwitchesOfTrees(const GroupLayout& layout, std::uint32_t heads,
                                             std::uint32_t multiple);

}  // namespace railyard
