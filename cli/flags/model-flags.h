#pragma once

#include "astra/workload/training/model-job.h"
#include "cli/shell/command-line.h"
#include "common/log.h"

namespace railyard {

/// The flags that describe a model and its training, in our spellings and AICB's.
void DeclareModelFlags(CommandLine& line);
ModelJob ReadModelJob(const CommandLine& line, Log& log);

}  // namespace railyard
