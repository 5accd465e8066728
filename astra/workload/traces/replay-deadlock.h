#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra/workload/traces/replay-graph.h"

namespace railyard {

struct DeadlockFindings {
  /// The matched sends that would wait for ever for their receives to be issued, as when two cross.
  /// The recording program got past them, so it had them buffered.
  std::vector<std::uint32_t> bufferedSends;
  /// Who waits for whom even so, as when two ranks issue two groups' collectives in opposite
  /// orders. Empty if all ranks finish.
  std::string deadlock;
};

DeadlockFindings SearchForDeadlock(const ReplayGraph& replay);

}  // namespace railyard
