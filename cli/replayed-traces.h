#pragma once

#include <cstdint>
#include <vector>

#include "astra/system/replay-times.h"
#include "cli/result-folder.h"

namespace railyard {

/// Writes PARAM's replayedCommsPerf file of each of `ranks`, and removes an earlier run's for the
/// other ranks.
void WriteReplayedTraces(const TraceSet& set, const ReplayTimes& times,
                         const std::vector<std::uint32_t>& ranks, ResultFolder& folder);

}  // namespace railyard
