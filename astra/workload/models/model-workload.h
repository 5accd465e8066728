#pragma once

#include "astra/workload/models/model-job.h"
#include "astra/workload/simai-workload.h"

namespace railyard {

/// One iteration of the job on one pipeline stage, with AICB's rows in AICB's order. Throws
/// InputError if the job is impossible.
SimaiWorkload GenerateWorkload(const ModelJob& job);

}  // namespace railyard
