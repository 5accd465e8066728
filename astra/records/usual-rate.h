#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <unordered_map>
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

/// A GPU's links to its NVSwitches may differ by design, as a DGX H100's do. So an NVLink is like
/// those to the first, second or later NVSwitch of any server.
class NvlinkKinds {
 public:
  /// Counted from 1. Call it for each link between an NVSwitch and a GPU, in order.
  std::uint32_t Of(std::uint32_t nvSwitch, std::uint32_t gpu) {
    return m_kindOfNvSwitch.try_emplace(nvSwitch, ++m_linksOfGpu[gpu]).first->second;
  }

 private:
  std::unordered_map<std::uint32_t, std::uint32_t> m_kindOfNvSwitch;
  std::unordered_map<std::uint32_t, std::uint32_t> m_linksOfGpu;
};

}  // namespace railyard
