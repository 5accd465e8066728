#pragma once

#include <optional>
#include <string>

#include "astra/workload/training/simai-workload.h"
#include "formats/simai/collective-cost.h"

namespace railyard {

/// The start of the result files' names that SimAI derives from the name of the workload's file.
/// What that name does not say comes from the header. Only SimAI's later form names the NIC.
std::string DeriveResultName(const SimaiWorkload& workload, const Parallelism& parallelism,
                             float dpOverlap, std::optional<float> nicGibPerSecond);

}  // namespace railyard
