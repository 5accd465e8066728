#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace railyard {

/// The rate that links of one kind are meant to have: the highest that a tenth of them reach, so
/// that it shows even if most are slow. A single fast link among three or more does not set it.
/// `ratesBps` is not empty.
inline std::uint64_t UsualRateOf(std::vector<std::uint64_t> ratesBps) {
  const std::size_t fasterLinks =
      std::max<std::size_t>((ratesBps.size() - 1) / 10, ratesBps.size() > 2 ? 1 : 0);
  const auto usual = ratesBps.begin() + static_cast<std::ptrdiff_t>(fasterLinks);
  std::nth_element(ratesBps.begin(), usual, ratesBps.end(), std::greater());
  return *usual;
}

}  // namespace railyard
