#pragma once

#include "astra/system/training-job.h"
#include "cli/command-line.h"
#include "cli/simulation.h"

namespace railyard {

/// Where, when and how often the workloads of `railyard run` run.
void DeclareJobFlags(CommandLine& line);
/// Reads the workloads too.
TrainingPlan ReadJobFlags(const CommandLine& line, Simulation& simulation);

/// Where there are several jobs, runs each on a fresh network of its own, for its slowdown. Call it
/// before anything is attached to the simulation's network.
void RunJobsAlone(const CommandLine& line, TrainingJob& jobs, Simulation& simulation);

}  // namespace railyard
