#pragma once

#include "astra/records/monitor-scope.h"
#include "formats/results/capped-file.h"
#include "formats/results/output-format.h"

namespace railyard {

extern const OutputFormat kFrameTrace;

/// Writes the binary trace of SimAI and the HPCC simulator, which their trace_reader decodes.
void TraceFrames(Probe& probe, const MonitorScope& scope, CappedFile& file);

}  // namespace railyard
