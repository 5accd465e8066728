#include "astra/collectives/nccl/nvls-switches.h"

#include <algorithm>
#include <numeric>

namespace railyard {
namespace {

/// The share of a GPU's NVLink rate that it gets once its busiest link is full. A link carries
/// every tree of its NVSwitch, and those of the GPU as a head once more.
double EfficiencyOf(const std::vector<std::uint32_t>& nvSwitches, std::uint32_t treesOfAHead,
                    const std::vector<double>& rates) {
  std::vector<double> loads(rates.size());
  for (const std::uint32_t nvSwitch : nvSwitches) ++loads[nvSwitch];
  double longest = 0;
  for (std::size_t first = 0; first < nvSwitches.size(); first += treesOfAHead) {
    std::vector<double> ofHead = loads;
    for (std::size_t tree = first; tree < first + treesOfAHead; ++tree) ++ofHead[nvSwitches[tree]];
    for (std::size_t i = 0; i < rates.size(); ++i)
      longest = std::max(longest, ofHead[i] / rates[i]);
  }
  return static_cast<double>(nvSwitches.size() + treesOfAHead) /
         std::reduce(rates.begin(), rates.end()) / longest;
}

}  // namespace

std::vector<std::uint32_t> NvSwitchesOfTrees(const GroupLayout& layout, std::uint32_t heads,
                                             std::uint32_t multiple) {
  constexpr double kGoodEfficiency = 0.97;
  /// A tree for each of a GPU's links.
  constexpr std::uint32_t kMostTreesOfAHead = 18;
  const std::vector<std::uint64_t>& givenBps = layout.GetLinks().nvSwitchBps;
  std::vector<double> rates(givenBps.begin(), givenBps.end());
  rates.resize(layout.NvSwitches(), 1);
  // Each tree goes to the NVSwitch that would be through with it soonest.
  std::vector<double> trees(rates.size(), 1);
  const auto endOf = [&](std::uint32_t nvSwitch) { return trees[nvSwitch] / rates[nvSwitch]; };
  std::vector<std::uint32_t> nvSwitches;
  std::vector<std::uint32_t> best;
  double bestEfficiency = 0;
  for (std::uint32_t each = multiple;
       bestEfficiency < kGoodEfficiency &&
       each < std::max(kMostTreesOfAHead, layout.NvSwitches()) + multiple;
       each += multiple) {
    while (nvSwitches.size() < std::size_t{each} * heads) {
      std::uint32_t soonest = 0;
      for (std::uint32_t i = 1; i < rates.size(); ++i) {
        if (endOf(i) < endOf(soonest)) soonest = i;
      }
      ++trees[soonest];
      nvSwitches.push_back(soonest);
    }
    if (const double efficiency = EfficiencyOf(nvSwitches, each, rates);
        efficiency > bestEfficiency) {
      bestEfficiency = efficiency;
      best = nvSwitches;
    }
  }
  return best;
}

}  // namespace railyard
