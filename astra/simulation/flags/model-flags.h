#pragma once

#include "astra/workload/training/model-job.h"
#include "astra/workload/training/model-workload.h"
#include "common/flags.h"
#include "common/log.h"

namespace railyard {

/// The flags that describe a model and its training, in our spellings and AICB's.
void DeclareModelFlags(Flags& flags);
ModelJob ReadModelJob(const Flags& flags, Log& log);

/// Warns if the model does not fit its GPUs.
SimaiWorkload GenerateCheckedWorkload(const ModelJob& job, Log& log);

}  // namespace railyard
