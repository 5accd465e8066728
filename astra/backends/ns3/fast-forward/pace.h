#pragma once

#include <cstdint>
#include <span>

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
};

/// The pace over three marks, with nothing left. Each must be later than the one before.
Pace PaceOf(const Mark& first, const Mark& second, const Mark& third);

/// How far two windows are from agreeing, as a share. Rivals trade bandwidth back and forth without
/// getting anywhere, so a change of one pace counts for less than a change of their sum.
double Unsteadiness(std::span<const Pace> paces);

}  // namespace railyard::fast_forward
