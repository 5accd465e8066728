#pragma once

#include <array>
#include <string_view>

#include "astra/simulation/scenario.h"
#include "common/flags.h"

namespace railyard {

// A scenario as flags, which is how a command line, a file, a study and Python all give one.

/// By the alternative of Traffic, from the second on.
inline constexpr auto kScenarioCommands =
    std::to_array<std::string_view>({"run", "flows", "bench", "replay"});

/// Empty for traffic that no command has.
std::string_view CommandOf(const Traffic& traffic);

/// `command` is one of kScenarioCommands, or empty for a scenario with no traffic.
void DeclareScenarioFlags(std::string_view command, Flags& flags);

/// Checks each value, and opens no file. A flag that `flags` does not declare keeps its default.
Scenario ReadScenario(std::string_view command, const Flags& flags);

/// What ReadScenario turns back into the same scenario, but for the members that have no flag.
Flags FlagsOfScenario(const Scenario& scenario);

/// Checks each value as its flag would, and finds the presets that it names.
Scenario ResolveScenario(const Scenario& scenario);

/// This process's AS_* variables, for Scenario::environment.
Assignments ReadEnvironment();

}  // namespace railyard
