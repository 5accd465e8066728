#pragma once

#include <string_view>

#include "common/fields.h"

namespace railyard {

/// What a GPU's data sheet says of it.
struct GpuSheet {
  std::string_view name;
  /// Dense 16-bit tensor arithmetic.
  double peakTflops = 0;
  double memoryGbPerSecond = 0;
  double memoryGb = 0;
};

/// The GPU that the next word names.
GpuSheet ReadGpuSheet(Fields& name);

}  // namespace railyard
