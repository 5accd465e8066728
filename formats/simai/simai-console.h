#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra/records/job-record.h"
#include "astra/records/layer-table.h"
#include "astra/records/network-record.h"

namespace railyard {

// The lines of SimAI's standard output that users' scripts search for.

std::string FormatSimaiOpening(Picoseconds longestRtt, std::uint64_t largestBdpBytes);

/// For a job that finished.
std::string FormatSimaiClosing(const JobRecord& job, const LayerTable& table);

/// The analytical mode prints the same lines for each row, in microseconds.
std::string FormatSimaiAnalyticalRows(const LayerTable& table);

/// The payload that each node sent and received.
std::string FormatSimaiNodeTraffic(const std::vector<NodePayload>& payloads);

}  // namespace railyard
