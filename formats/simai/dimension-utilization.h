#pragma once

#include <vector>

#include "astra/records/job-record.h"
#include "formats/results/capped-file.h"

namespace railyard {

/// SimAI's dimension-utilization file: for each whole 10 us up to `end`, the percentage of it in
/// which each queue was busy. The intervals of a queue ascend and do not overlap.
void WriteDimensionUtilization(CappedFile& file,
                               const std::vector<std::vector<Interval>>& busyQueues,
                               Picoseconds end);

}  // namespace railyard
