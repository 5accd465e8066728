#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/units.h"

namespace railyard {

/// One phase of one row of a SimAI workload.
struct PhaseTimes {
  Picoseconds compute = 0;
  Picoseconds exposed = 0;
  Picoseconds communication = 0;
  /// The size in the row, even where no collective is named.
  std::uint64_t bytes = 0;
  /// Bus bandwidth over algorithm bandwidth; 0 where no collective ran.
  double busFactor = 0;
};

struct LayerTimes {
  std::string name;
  PhaseTimes forward;
  PhaseTimes weightGradient;
  PhaseTimes inputGradient;
};

/// The content of SimAI's EndToEnd.csv: rank 0's view of the iteration, row by row.
struct LayerTable {
  std::vector<LayerTimes> layers;
  Picoseconds exposedDp = 0;
  Picoseconds exposedDpEp = 0;
  Picoseconds exposedTp = 0;
  Picoseconds exposedEp = 0;
  Picoseconds exposedPp = 0;
  /// Measured where stages are simulated. Else it is by SimAI's formula, and at packet level not
  /// part of `total`.
  Picoseconds bubble = 0;
  Picoseconds compute = 0;
  Picoseconds exposed = 0;
  Picoseconds total = 0;
  /// The end of the backward pass, before the wait for weight-gradient collectives.
  Picoseconds passEnd = 0;
};

}  // namespace railyard
