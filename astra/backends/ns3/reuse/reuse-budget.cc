#include "astra/backends/ns3/reuse/reuse-budget.h"

#include <algorithm>

namespace railyard::reuse {
namespace {

// The shares of the plain cost that may be lost: of the whole job's, from its start, and of each
// plan's, from its first episode.
constexpr double kAllowanceOfTheJob = 0.02;
constexpr double kAllowanceOfAPlan = 0.03;
/// What one plan may lose of its own, out of what others have gained. All its groups pay for
/// their routes before the first can be replayed.
constexpr double kLossOfAPlan = 0.15;
/// Through one switch.
constexpr double kLinksOfAFrame = 2;
/// A few milliseconds, which is less than the program takes to start.
constexpr double kHopsOfNoAccount = 100'000;

// What each step takes, as the hops that take as long.
constexpr double kHopsOfAChunk = 16;
constexpr double kHopsOfADryChunk = 4;
constexpr double kHopsOfAReachedLane = 10;
constexpr double kHopsOfARoute = 20;
constexpr double kHopsOfAClaim = 20;
constexpr double kHopsOfAnIsolatedRun = 1500;
constexpr double kHopsOfAnIsolatedPort = 10;
constexpr double kHopsOfACatchUp = 500;

double CostOfHops(const Episode& episode, std::uint64_t hops) {
  return static_cast<double>(hops) +
         kHopsOfAChunk * static_cast<double>(std::min(episode.chunks, hops));
}

}  // namespace

ReuseBudget::ReuseBudget(const JobBounds& job)
    : m_job(job),
      m_balance(kHopsOfNoAccount + kAllowanceOfTheJob *
                                       std::min(job.plannedBytes, job.ranks * job.bytesOfARank) /
                                       job.frameBytes) {}

double ReuseBudget::PlainCost(const Episode& episode) const {
  return kLinksOfAFrame * static_cast<double>(episode.bytes) / m_job.frameBytes +
         kHopsOfAChunk * static_cast<double>(episode.chunks);
}

void ReuseBudget::OnBegun(const Episode& episode) {
  if (episode.signature >= m_accounts.size()) m_accounts.resize(episode.signature + 1);
  Account& account = m_accounts[episode.signature];
  if (account.operations > 0 && episode.operation <= account.lastOperation) return;
  account.lastOperation = episode.operation;
  const double cost = PlainCost(episode);
  const double repeatsBeforeStop =
      m_job.ranks * m_job.bytesOfARank / std::max(static_cast<double>(episode.bytes), 1.0);
  const double costOfAll = cost * std::min(static_cast<double>(episode.repeats), repeatsBeforeStop);
  const double allowance = kAllowanceOfAPlan * costOfAll;
  const bool isFirst = ++account.operations == 1;
  if (isFirst) m_balance += allowance;
  // Not even replaying all its other episodes would pay for one isolated network.
  if (allowance + costOfAll - cost < kHopsOfAnIsolatedRun) return;

  // The first episode finds ports that have never been used, so it takes a few to come to a replay.
  const double oneTry = 3 * kHopsOfAnIsolatedRun + cost / 2;
  if (isFirst) {
    account.floor = -std::max(kLossOfAPlan * costOfAll, oneTry);
  } else if (account.gain <= account.floor && account.operations >= account.nextTry &&
             m_balance > oneTry + cost) {
    account.floor = account.gain - oneTry;
    account.nextTry = 2 * account.operations;
  }
}

bool ReuseBudget::AllowsFindingReach(const Episode& episode) const {
  // It would read the whole plan of an episode that the stop time cuts short.
  if (static_cast<double>(episode.bytes) > episode.ranks * m_job.bytesOfARank) return false;
  return m_balance > 0 || m_accounts[episode.signature].gain > 0;
}

bool ReuseBudget::AllowsIsolatedRun(const Episode& episode) const {
  const Account& account = m_accounts[episode.signature];
  return AllowsFindingReach(episode) &&
         (account.gain > account.floor || m_spent < kHopsOfNoAccount);
}

void ReuseBudget::OnPlanRead(const Episode& episode, const PlanTraffic& planTraffic) {
  Spend(episode, kHopsOfADryChunk * static_cast<double>(episode.chunks + planTraffic.lanes.size()));
}

void ReuseBudget::OnReachFound(const Episode& episode, const PlanTraffic& planTraffic) {
  Spend(episode, kHopsOfAReachedLane * static_cast<double>(planTraffic.lanes.size()));
}

void ReuseBudget::OnRoutesResolved(const Episode& episode, const PlanTraffic& planTraffic) {
  double routes = 0;
  for (const ns3::fabric::Lane& lane : planTraffic.lanes) routes += std::max(lane.queuePairs, 1U);
  Spend(episode, kHopsOfARoute * routes);
}

void ReuseBudget::OnClaimed(const Episode& episode, const ResolvedRoutes& resolved) {
  Spend(episode, kHopsOfAClaim + static_cast<double>(resolved.footprint.ports.size()));
}

void ReuseBudget::OnIsolatedRun(const Episode& episode, const ResolvedRoutes& resolved,
                                const Outcome& outcome) {
  Spend(episode, kHopsOfAnIsolatedRun +
                     kHopsOfAnIsolatedPort * static_cast<double>(resolved.footprint.ports.size()) +
                     CostOfHops(episode, outcome.hopsSimulated));
  // One that congests the fabric even alone is likely to do so again.
  double& floor = m_accounts[episode.signature].floor;
  if (!outcome.isReusable && floor < 0) floor /= 2;
}

void ReuseBudget::OnReplayed(const Episode& episode, const Outcome& outcome) {
  const double saved = CostOfHops(episode, outcome.hopsSimulated);
  m_accounts[episode.signature].gain += saved;
  m_balance += saved;
}

void ReuseBudget::OnRetracted(const Episode& episode, const Outcome* outcome) {
  Spend(episode,
        kHopsOfACatchUp + (outcome == nullptr ? 0 : CostOfHops(episode, outcome->hopsSimulated)));
}

void ReuseBudget::Spend(const Episode& episode, double hops) {
  m_accounts[episode.signature].gain -= hops;
  m_balance -= hops;
  m_spent += hops;
}

}  // namespace railyard::reuse
