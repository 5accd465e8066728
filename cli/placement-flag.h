#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "astra/workload/placement.h"
#include "cli/command-line.h"
#include "cli/simulation.h"

namespace railyard {

void DeclarePlacementFlag(CommandLine& line);

/// The value for one of `jobs` of a flag that is given once for all of them or once for each.
std::optional<Fields> ValueForJob(const CommandLine& line, std::string_view flag, std::size_t job,
                                  std::size_t jobs);

/// What --placement says for one of `jobs`, on the simulation's cluster.
Placement ReadPlacementFlag(const CommandLine& line, Simulation& simulation, std::size_t job = 0,
                            std::size_t jobs = 1);

}  // namespace railyard
