#pragma once

#include <string>
#include <vector>

#include "astra/records/job-record.h"
#include "astra/records/network-record.h"
#include "formats/results/output-format.h"

namespace railyard {

extern const OutputFormat kCollectivesCsv;
extern const OutputFormat kLinksCsv;

/// `withMeasured` adds a column for what a trace records.
std::string FormatCollectivesCsv(const std::vector<CollectiveRecord>& collectives,
                                 bool withMeasured = false);
/// The same, and each one's stage, iteration and job.
std::string FormatTrainingCollectivesCsv(const std::vector<CollectiveRecord>& collectives);

/// Utilisation is taken over `duration`.
std::string FormatLinksCsv(const std::vector<LinkRecord>& links, Picoseconds duration);

}  // namespace railyard
