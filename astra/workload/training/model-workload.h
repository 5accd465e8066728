#pragma once

#include "astra/workload/training/model-job.h"
#include "astra/workload/training/simai-workload.h"

namespace railyard {

/// One iteration of the job on one pipeline stage, with AICB's rows in AICB's order. Throws
/// InputError if the job is impossible.
SimaiWorkload GenerateWorkload(const ModelJob& job);

}  // namespace railyard
