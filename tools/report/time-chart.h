#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "astra/records/layer-table.h"

namespace railyard {

enum class ChartLanguage : std::uint8_t { English, Japanese };

/// A web page, with no script and no link to anything, that shows where an iteration's time goes.
std::string FormatTimeChart(const LayerTable& table, std::string_view title,
                            ChartLanguage language);

}  // namespace railyard
