#pragma once

#include "astra/analysis/fabric-facts.h"
#include "astra/records/run-report.h"
#include "common/output-file.h"

namespace railyard {

/// Writes a run in the Trace Event Format, which Perfetto opens: the critical path, the tasks of
/// the ranks that were followed, the longest flows, and the queues of the worst ports.
void WriteTimeline(const RunReport& report, const FabricFacts& fabric, OutputFile& file);

}  // namespace railyard
