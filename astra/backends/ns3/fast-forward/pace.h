#pragma once

#include <cstdint>

#include "common/units.h"

namespace railyard::fast_forward {

/// How far something has got, and when it last got further. Rates taken between two such marks are
/// exact for anything periodic, wherever a window cuts it.
struct Mark {
  std::uint64_t count = 0;
  Picoseconds time = 0;
};

/// The progress of a flow, or of lanes that keep in step, in units a picosecond.
struct Pace {
  double inFirstWindow = 0;
  double inSecondWindow = 0;
  double overall = 0;
  double bytesOfAUnit = 1;
  /// How many units it can skip before it changes or ends.
  double unitsLeft = 0;
  /// Of a team.
  double unitsInAll = 0;
};

/// The pace over three marks, with nothing left. Each must be later than the one before.
Pace PaceOf(const Mark& first, const Mark& second, const Mark& third);

}  // namespace railyard::fast_forward
