#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra/records/replay-record.h"

namespace railyard {

/// PARAM's statistics of the sizes in one trace.
std::string FormatMessageSizes(const TraceSizes& trace);

/// Exact counts and bytes, with neighbouring ranks that have the same on one line.
std::string FormatTraceTotals(const std::vector<TraceSizes>& traces);

/// PARAM's statistics of the latencies on one rank.
std::string FormatReplayLatencies(const RankReplay& replay);

/// A batch ends with its `length`th wait; or, where there is no wait, communication.
std::string FormatBatchLatencies(const RankReplay& replay, std::uint64_t length);

/// Empty if the trace records no duration.
std::string FormatMeasuredComparison(const RankReplay& replay);

}  // namespace railyard
