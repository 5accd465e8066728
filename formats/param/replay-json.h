#pragma once

#include "astra/records/replay-record.h"
#include "common/output-file.h"

namespace railyard {

/// PARAM's replayedCommsPerf file: the entries in its own trace format, with their latencies.
void WriteReplayedTrace(const RankReplay& replay, OutputFile& file);

}  // namespace railyard
