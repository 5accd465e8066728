#pragma once

#include <string>
#include <vector>

#include "astra/simulation/scenario.h"
#include "astra/workload/graph/quantisation.h"
#include "common/log.h"

namespace railyard {

/// Adds to `idleFlags` those that mean nothing at 32 bits.
Quantisation QuantisationOf(const ParamOptions& param, std::vector<std::string>& idleFlags);

/// Says in one line which flags have no effect, if any.
void NoteIdleFlags(const std::vector<std::string>& idleFlags, const Log& log);

}  // namespace railyard
