#pragma once

#include <vector>

#include "astra/analysis/fabric-facts.h"
#include "astra/records/run-report.h"

namespace railyard {

/// What held the collectives on the critical path, or with no ranks the longest flows, above their
/// ideal times. The causes are in no order, and have no share yet.
std::vector<Cause> FindNetworkCauses(const RunReport& report, const FabricFacts& fabric);

}  // namespace railyard
