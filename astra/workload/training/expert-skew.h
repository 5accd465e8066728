#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "astra/workload/graph/draws.h"

namespace railyard {

/// How unevenly tokens go to the ranks of an expert group: the k-th busiest gets a share in
/// proportion to 1 / k^exponent. Which rank that is, is drawn once for each layer of each stage.
class ExpertSkew {
 public:
  struct Exchange {
    std::uint32_t stage = 0;
    std::uint32_t layer = 0;
    std::uint32_t ranks = 1;
    /// What each rank sends to the experts, or gets back from them.
    std::uint64_t bytes = 0;
    bool towardsExperts = true;
  };

  ExpertSkew(double exponent, std::uint64_t seed)
      : m_exponent(exponent), m_draws(seed, Pattern::ExpertLoad) {}

  /// As Operation::shares; none if the exponent is 0. Throws InputError when all that it has given
  /// would take too much memory.
  std::vector<std::uint64_t> SharesOf(const Exchange& exchange);

 private:
  /// By place, the bytes that each rank sends there. They add up to the exchange's.
  std::vector<std::uint64_t> Loads(const Exchange& exchange);

  double m_exponent;
  Draws m_draws;
  /// By stage and layer: the places, busiest first.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint32_t>> m_rankings;
  std::uint64_t m_sharesGiven = 0;
};

}  // namespace railyard
