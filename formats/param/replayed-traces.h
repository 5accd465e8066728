#pragma once

#include <cstdint>
#include <vector>

#include "astra/simulation/result.h"
#include "formats/results/result-folder.h"

namespace railyard {

/// Call it before the replay, so that a file in the way is found then.
void ClaimReplayedTraces(const std::vector<std::uint32_t>& ranks, ResultFolder& folder);

/// Writes PARAM's replayedCommsPerf file of each of `ranks`, and removes an earlier run's for the
/// other ranks.
void WriteReplayedTraces(const ReplayResult& replay, const std::vector<std::uint32_t>& ranks,
                         ResultFolder& folder);

}  // namespace railyard
