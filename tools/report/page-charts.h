#pragma once

#include <nlohmann/json_fwd.hpp>

namespace railyard {

// Both give charts as HTML, under the names that the page's scripts ask for. They throw the JSON
// library's exceptions where a value is missing or of another type.

/// `run` is a report.json.
nlohmann::ordered_json DrawRunCharts(const nlohmann::ordered_json& run);

/// `page` has the `entries` of web/comparison.js, and for a study its `study`.
nlohmann::ordered_json DrawComparisonCharts(const nlohmann::ordered_json& page);

}  // namespace railyard
