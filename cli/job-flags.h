#pragma once

#include "astra/system/training-job.h"
#include "cli/forecast.h"
#include "cli/shell/command-line.h"
#include "cli/simulation.h"

namespace railyard {

/// Where, when and how often the workloads of `railyard run` run.
void DeclareJobFlags(CommandLine& line);
/// Reads the workloads too.
TrainingPlan ReadJobFlags(const CommandLine& line, Simulation& simulation);

/// Runs each job with the others left out, for its slowdown. Call it before anything is attached to
/// the simulation's network.
void RunJobsAlone(TrainingJob& jobs, Simulation& simulation, Forecast forecast);

}  // namespace railyard
