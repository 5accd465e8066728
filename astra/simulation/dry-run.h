#pragma once

#include <vector>

#include "astra/records/replay-record.h"
#include "astra/simulation/scenario.h"
#include "astra/workload/flows/flow-stream.h"
#include "common/log.h"

namespace railyard {

// What a scenario would send, with nothing simulated. Both throw InputError as Validate does.

/// For FlowTraffic: all of its flows, whatever the stop time.
FlowStream FlowsOfScenario(const Scenario& scenario, Log& log);

/// For ReplayTraffic: the sizes in each trace. It needs no fabric, and warns if the ranks disagree.
std::vector<TraceSizes> SizesOfTraces(const Scenario& scenario, Log& log);

}  // namespace railyard
