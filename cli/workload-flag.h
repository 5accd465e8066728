#pragma once

#include <filesystem>

#include "astra/system/training-job.h"
#include "cli/command-line.h"
#include "cli/simulation.h"

namespace railyard {

void DeclareWorkloadFlag(CommandLine& line);
std::filesystem::path ReadFirstWorkloadFlag(const CommandLine& line);
/// For a command that takes one workload.
std::filesystem::path ReadWorkloadFlag(const CommandLine& line);

/// The iteration of a workload file on the simulation's cluster.
TrainingJob LoadTrainingJob(const std::filesystem::path& workload, Simulation& simulation);

}  // namespace railyard
