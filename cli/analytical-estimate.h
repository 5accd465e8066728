#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "astra/records/job-record.h"
#include "astra/records/layer-table.h"
#include "cli/shell/command-line.h"
#include "common/log.h"
#include "formats/simai/bus-bandwidths.h"

namespace railyard {

struct AnalyticalEstimate {
  LayerTable table;
  JobRecord job;
  /// SimAI's name for the results, where -r gives none.
  std::string derivedName;
  /// Whether the bandwidths came from the flags of SimAI's later versions.
  bool isLaterForm = false;
  /// A line on the pipeline schedule that the bubble assumes; empty if there is only one.
  std::string scheduleNote;
  /// With -n: what was measured, and the keys that took effect.
  std::optional<BusBandwidths> measured;
  std::map<std::string, std::string> settings;
};

/// The flags that bear on the times.
void DeclareEstimateFlags(CommandLine& line);
/// Reads every input, and writes nothing. With -n, `beforeMeasuring` sees the estimate while it has
/// only its name.
AnalyticalEstimate EstimateFromFlags(
    const CommandLine& line, Log& log,
    const std::function<void(const AnalyticalEstimate&)>& beforeMeasuring = {});

}  // namespace railyard
