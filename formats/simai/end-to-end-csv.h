#pragma once

#include <string>

#include "astra/records/layer-table.h"
#include "formats/results/output-format.h"

namespace railyard {

extern const OutputFormat kEndToEndCsv;

/// EndToEnd.csv as SimAI's packet-level simulator writes it.
std::string FormatEndToEndCsv(const LayerTable& table);

/// The same as its analytical mode writes it, with `label` at the start of line 2.
std::string FormatAnalyticalEndToEndCsv(const LayerTable& table, const std::string& label);

}  // namespace railyard
