#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace railyard {

/// Interpolates linearly, as NumPy does and so PARAM. `sorted` ascends and is not empty.
inline double Percentile(const std::vector<double>& sorted, double percent) {
  const double place = percent / 100 * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return sorted[below] + (place - static_cast<double>(below)) * (sorted[above] - sorted[below]);
}

/// The same, of values in any order.
inline double PercentileOfUnsorted(std::vector<double> values, double percent) {
  std::sort(values.begin(), values.end());
  return Percentile(values, percent);
}

/// The middle value, or the larger of two. `values` is not empty.
template <typename Value>
Value UpperMedian(std::vector<Value> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace railyard
