#pragma once

#include "astra/records/monitor-scope.h"
#include "formats/results/capped-file.h"
#include "formats/results/output-format.h"

namespace railyard {

extern const OutputFormat kQueuesCsv;
extern const OutputFormat kThroughputCsv;
extern const OutputFormat kRatesCsv;

// Each of these samples the network while it runs. It writes a tidy CSV, and SimAI's layout to
// those of its other files that are not null.

void MonitorQueues(Probe& probe, const MonitorScope& scope, Picoseconds interval, CappedFile& csv,
                   CappedFile* simaiQlen);
void MonitorThroughput(Probe& probe, const MonitorScope& scope, Picoseconds interval,
                       CappedFile& csv, CappedFile* simaiBw);
/// The flows with an end at a watched node.
void MonitorFlows(Probe& probe, const MonitorScope& scope, Picoseconds interval, CappedFile& csv,
                  CappedFile* simaiRate, CappedFile* simaiCnp);

}  // namespace railyard
