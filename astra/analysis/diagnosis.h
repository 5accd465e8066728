#pragma once

#include <map>
#include <string>
#include <vector>

#include "astra/analysis/fabric-facts.h"
#include "astra/records/run-report.h"

namespace railyard {

/// The parts of the critical path, in microseconds.
struct PathSplit {
  double compute = 0;
  double idle = 0;
  /// Collectives, up to their ideal times, by their labels.
  std::map<std::string, double> uncontendedOf;
  double uncontended = 0;
  double excess = 0;

  double Total() const { return compute + idle + uncontended + excess; }
};

PathSplit SplitOf(const PathRecord& path);

/// What cost the run time, the most first, and then a verdict on what is left. It reads what the
/// run did, and none of the settings that slow a GPU or a link.
std::vector<Cause> Diagnose(const RunReport& report, const FabricFacts& fabric);

}  // namespace railyard
