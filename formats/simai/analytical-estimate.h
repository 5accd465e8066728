#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "astra/records/job-record.h"
#include "astra/records/layer-table.h"
#include "astra/simulation/scenario.h"
#include "common/flags.h"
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
  std::set<std::filesystem::path> inputs;
  /// The folder of those that were found, if any.
  std::string ratioTables;
  /// With -n: what was measured, and the keys that took effect.
  std::optional<BusBandwidths> measured;
  std::map<std::string, std::string> settings;
  /// Those of --set, and the variables.
  Assignments assignments;
};

/// The flags that bear on the times.
void DeclareEstimateFlags(Flags& flags);
/// Reads every input, and writes nothing. With -n, `beforeMeasuring` sees the estimate while it has
/// only its name.
AnalyticalEstimate EstimateFromFlags(
    const Flags& flags, const Assignments& environment, Log& log,
    const std::function<void(const AnalyticalEstimate&)>& beforeMeasuring = {});

}  // namespace railyard
