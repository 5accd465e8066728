#pragma once

#include <span>

#include "astra/workload/traces/rank-trace.h"
#include "common/log.h"

namespace railyard {

/// Replaces every kCutShare, with a warning. A share comes from the peer's opposite list where that
/// has it. The others divide what is left of each rank's total.
void CompleteSplits(std::span<RankTrace> traces, Log& log);

}  // namespace railyard
