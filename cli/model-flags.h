#pragma once

#include "astra/workload/models/model-job.h"
#include "cli/command-line.h"
#include "common/log.h"

namespace railyard {

/// The flags that describe a model and its training, in our spellings and AICB's.
void DeclareModelFlags(CommandLine& line);
ModelJob ReadModelJob(const CommandLine& line, Log& log);

}  // namespace railyard
