#include "astra/backends/ns3/coasting/gains.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/hash.h"

namespace railyard::coasting {
namespace {

constexpr std::uint64_t kFewestSamples = 8;
constexpr std::size_t kSamplesKept = 64;

}  // namespace

int SeverityOf(double fairPace) {
  return static_cast<int>(std::lround(-4 * std::log2(fairPace)));
}

bool Gains::NeedsTrial(const Case& wanted) {
  Pool& pool = m_pools[{wanted.plan, wanted.severity}];
  ++pool.uses;
  const bool hasFew = pool.effort < kFewestSamples && OwnOf(wanted) == nullptr;
  if (!hasFew &&
      std::max(pool.effort, kFewestSamples) * std::max(pool.effort, kFewestSamples) >= pool.uses)
    return false;
  ++pool.effort;
  return true;
}

void Gains::Add(const Case& measured, double gain) {
  m_ofSite[measured.site] = {measured.severity, gain};
  Pool& pool = m_pools[{measured.plan, measured.severity}];
  ++pool.effort;
  pool.latest.push_back(gain);
  if (pool.latest.size() > kSamplesKept) pool.latest.pop_front();
}

std::optional<double> Gains::SampleFor(const Case& wanted) const {
  if (const Own* own = OwnOf(wanted)) return own->gain;
  const std::deque<double>* latest = LatestFor(wanted);
  if (latest == nullptr) return std::nullopt;
  return (*latest)[Mix(wanted.site) % latest->size()];
}

std::optional<double> Gains::MeanFor(const Case& wanted) const {
  const std::deque<double>* latest = LatestFor(wanted);
  if (latest == nullptr) return SampleFor(wanted);
  return std::accumulate(latest->begin(), latest->end(), 0.0) / static_cast<double>(latest->size());
}

const std::deque<double>* Gains::LatestFor(const Case& wanted) const {
  const auto pool = m_pools.find({wanted.plan, wanted.severity});
  return pool == m_pools.end() || pool->second.latest.empty() ? nullptr : &pool->second.latest;
}

const Gains::Own* Gains::OwnOf(const Case& wanted) const {
  const auto own = m_ofSite.find(wanted.site);
  if (own == m_ofSite.end() || std::abs(own->second.severity - wanted.severity) > 1) return nullptr;
  return &own->second;
}

}  // namespace railyard::coasting
