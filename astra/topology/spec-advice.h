#pragma once

#include "astra/topology/fabric-plan.h"
#include "common/log.h"

namespace railyard {

/// The plan of a spec. For an impossible one, throws an InputError with the reason and, for each
/// key that can mend it alone, the nearest values that work. Warns of keys that have no effect.
FabricPlan PlanOrAdvise(const FabricSpec& spec, Log& log);

}  // namespace railyard
