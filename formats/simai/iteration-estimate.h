#pragma once

#include <cstdint>
#include <optional>

#include "astra/records/job-record.h"
#include "astra/records/layer-table.h"
#include "astra/workload/training/simai-workload.h"
#include "astra/workload/training/training-groups.h"
#include "common/log.h"
#include "formats/simai/collective-cost.h"

namespace railyard {

/// The share of each kind of communication that is hidden behind compute.
struct Overlaps {
  float dp = 0;
  float tp = 0;
  float ep = 0;
  float pp = 1;
};

/// Throws InputError if the machine is too small for the workload.
Parallelism ParallelismOf(const SimaiWorkload& workload, const Machine& machine, Log& log);

/// The collective of a row's phase, if it moves anything.
std::optional<RowCollective> CollectiveOf(const SimaiWorkload& workload, const SimaiRow& row,
                                          Phase phase, const Parallelism& parallelism);

/// One iteration by the formulas of SimAI's analytical mode.
LayerTable EstimateIteration(const SimaiWorkload& workload, const Parallelism& parallelism,
                             CollectiveCost& cost, const Overlaps& overlaps, Log& log);

/// The totals of an estimate. Here pipeline transfers count as exposed communication.
JobRecord SummariseEstimate(const LayerTable& table, std::uint32_t gpus);

}  // namespace railyard
