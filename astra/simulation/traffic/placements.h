#pragma once

#include <memory>
#include <string>
#include <vector>

#include "astra/simulation/platform.h"
#include "astra/workload/graph/placement.h"

namespace railyard {

/// For each of `jobs` on the platform's cluster, from no name, one for all, or one for each.
std::vector<std::shared_ptr<const Placement>> ReadPlacements(const std::vector<std::string>& names,
                                                             std::size_t jobs, Platform& platform);

}  // namespace railyard
