#include "astra/workload/training/expert-skew.h"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "common/error.h"

namespace railyard {
namespace {

constexpr std::uint64_t kMostSkewedShares = 100'000'000;

}  // namespace

std::vector<std::uint64_t> ExpertSkew::SharesOf(const Exchange& exchange) {
  if (m_exponent == 0) return {};
  std::vector<std::uint64_t> loads = Loads(exchange);
  if (exchange.towardsExperts) return loads;
  m_sharesGiven += std::uint64_t{exchange.ranks} * exchange.ranks;
  if (m_sharesGiven > kMostSkewedShares) {
    throw InputError(
        fmt::format("EXPERT_SKEW needs a size for over {} pairs of ranks; expected "
                    "fewer micro-batches or a smaller ep",
                    kMostSkewedShares));
  }
  std::vector<std::uint64_t> shareOfPair;
  for (const std::uint64_t load : loads)
    shareOfPair.insert(shareOfPair.end(), exchange.ranks, load);
  return shareOfPair;
}

std::vector<std::uint64_t> ExpertSkew::Loads(const Exchange& exchange) {
  std::vector<std::uint32_t>& ranking = m_rankings[{exchange.stage, exchange.layer}];
  if (ranking.empty()) {
    ranking.resize(exchange.ranks);
    std::iota(ranking.begin(), ranking.end(), 0);
    m_draws.Shuffle(ranking, 0, ranking.size());
  }
  const auto weightOf = [&](std::uint32_t k) { return std::pow(k + 1.0, -m_exponent); };
  double weights = 0;
  for (std::uint32_t k = 0; k < exchange.ranks; ++k) weights += weightOf(k);
  std::vector<std::uint64_t> loads(exchange.ranks);
  std::uint64_t left = exchange.bytes;
  for (std::uint32_t k = 1; k < exchange.ranks; ++k) {
    loads[ranking[k]] =
        static_cast<std::uint64_t>(static_cast<double>(exchange.bytes) * weightOf(k) / weights);
    left -= loads[ranking[k]];
  }
  loads[ranking.front()] = left;
  return loads;
}

}  // namespace railyard
