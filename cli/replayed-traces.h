#pragma once

#include <cstdint>
#include <vector>

#include "astra/system/replay-times.h"
#include "cli/result-folder.h"

namespace railyard {

/// Call it before the replay, so that a file in the way is found then.
void ClaimReplayedTraces(const std::vector<std::uint32_t>& ranks, ResultFolder& folder);

/// Writes PARAM's replayedCommsPerf file of each of `ranks`, and removes an earlier run's for the
/// other ranks.
void WriteReplayedTraces(const TraceSet& set, const ReplayTimes& times,
                         const std::vector<std::uint32_t>& ranks, ResultFolder& folder);

}  // namespace railyard
