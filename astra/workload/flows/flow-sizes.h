#pragma once

#include <cstdint>
#include <vector>

#include "common/text-reader.h"

namespace railyard {

/// A distribution of flow sizes, linear between the points of its CDF.
class FlowSizes {
 public:
  /// Reads lines of "bytes share". The shares are cumulative, and end at 100 or at 1.
  explicit FlowSizes(TextReader& reader);

  double MeanBytes() const;
  /// The size that `share` of the flows, from 0 to below 1, do not exceed. At least one byte.
  std::uint64_t Quantile(double share) const;

 private:
  struct Point {
    double bytes = 0;
    double share = 0;
  };

  /// From a share of 0 to one of 1.
  std::vector<Point> m_points;
};

}  // namespace railyard
