#pragma once

#include "formats/monitors/monitor-scope.h"
#include "formats/results/capped-file.h"
#include "formats/results/output-format.h"

namespace railyard {

extern const OutputFormat kFrameTrace;

/// Whether the trace's layout, with 16 bits for a node and 8 for a port, can name the port.
bool FitsFrameTrace(const ProbedPort& port);

/// Writes the binary trace of SimAI and the HPCC simulator, which their trace_reader decodes.
void TraceFrames(Probe& probe, const MonitorScope& scope, CappedFile& file);

}  // namespace railyard
