#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "astra/workload/graph/placement.h"
#include "cli/shell/command-line.h"
#include "cli/simulation.h"

namespace railyard {

void DeclarePlacementFlag(CommandLine& line);

/// The value for one of `jobs` of a flag that is given once for all of them or once for each.
std::optional<Fields> ValueForJob(const CommandLine& line, std::string_view flag, std::size_t job,
                                  std::size_t jobs);

/// What --placement says for each of `jobs`, on the simulation's cluster.
std::vector<std::shared_ptr<const Placement>> ReadPlacementFlags(const CommandLine& line,
                                                                 Simulation& simulation,
                                                                 std::size_t jobs);
/// The same for a job that is the only one.
Placement ReadPlacementFlag(const CommandLine& line, Simulation& simulation);

}  // namespace railyard
