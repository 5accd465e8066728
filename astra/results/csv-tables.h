#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "astra/records/job-record.h"
#include "astra/records/network-record.h"

namespace railyard {

/// `text` as one field, in quotes where RFC 4180 needs them. Text that a spreadsheet would take
/// for a formula gets an apostrophe in front.
std::string CsvField(std::string_view text);

/// `withMeasured` adds a column for what a trace records.
std::string FormatCollectivesCsv(const std::vector<CollectiveRecord>& collectives,
                                 bool withMeasured = false);
/// The same, and each one's stage, iteration and job.
std::string FormatTrainingCollectivesCsv(const std::vector<CollectiveRecord>& collectives);

/// Utilisation is taken over `duration`.
std::string FormatLinksCsv(const std::vector<LinkRecord>& links, Picoseconds duration);

}  // namespace railyard
