#pragma once

#include <filesystem>
#include <string>

#include "astra/simulation/settings/job-settings.h"
#include "cli/simulation-options.h"
#include "common/log.h"
#include "common/settings.h"

namespace railyard {

inline constexpr const char* kTopologyFileKey = "TOPOLOGY_FILE";
inline constexpr const char* kFlowFileKey = "FLOW_FILE";
inline constexpr const char* kFctFileKey = "FCT_OUTPUT_FILE";
inline constexpr const char* kPfcFileKey = "PFC_OUTPUT_FILE";

/// Declares the keys of a front end, such as DeclareTrainingKeys.
using KeyDeclarer = void (*)(Settings& settings);

/// The keys that name a simulation's files and set its log.
void DeclareProgramKeys(Settings& settings);

/// Gathers a simulation's settings from the model's presets, the conf, the AS_* variables and the
/// command line, and sets the level of `log` from them.
Settings LoadSettings(const SimulationOptions& options, KeyDeclarer declareFrontEndKeys, Log& log);

}  // namespace railyard
