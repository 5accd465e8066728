#pragma once

#include <string>

#include "tools/study/measurements.h"

namespace railyard {

struct Verdict {
  std::string claim;
  bool holds = false;
  /// The comparison that comes closest to failing, or fails by most.
  std::string evidence;
};

Verdict Judge(const Finding& finding, const Measurements& measurements);

}  // namespace railyard
