#pragma once

#include "astra/workload/training/simai-workload.h"
#include "common/fields.h"
#include "common/log.h"

namespace railyard {

/// Line 1 of a SimAI workload, as a workload with no rows.
SimaiWorkload ReadSimaiHeader(const Fields& line, Log& log);

/// Throws InputError if the header refers to a row that the workload does not have.
void CheckRowsOfHeader(const SimaiWorkload& workload);

}  // namespace railyard
