#pragma once

#include <string>

#include "astra/records/traffic-record.h"
#include "formats/results/output-format.h"

namespace railyard {

extern const OutputFormat kFlowsCsv;
extern const OutputFormat kSlowdownCsv;

// flows.csv is written as the flows finish.
std::string FormatFlowsCsvHeader();
std::string FormatFlowsCsvRow(const FlowRecord& flow);

std::string FormatSlowdownCsv(const TrafficRecord& traffic);

/// For people: a line for each power of ten in size. Empty if no flow has finished.
std::string FormatSlowdownTable(const TrafficRecord& traffic);

}  // namespace railyard
