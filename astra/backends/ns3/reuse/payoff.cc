#include "astra/backends/ns3/reuse/payoff.h"

#include <algorithm>

namespace railyard::reuse {
namespace {

// The shares of the plain cost that may be lost: of the whole job's, from its start, and of each
// script's, from its first episode.
constexpr double kStakeOfTheJob = 0.02;
constexpr double kStakeOfAScript = 0.03;
/// What one script may lose of its own, out of what others have gained. All its groups pay for
/// their routes before the first can be replayed.
constexpr double kLossOfAScript = 0.15;
/// Through one switch.
constexpr double kLinksOfAFrame = 2;
/// A few milliseconds, which is less than the program takes to start.
constexpr double kHopsOfNoAccount = 100'000;

// What each step takes, as the hops that take as long.
constexpr double kHopsOfAChunk = 16;
constexpr double kHopsOfADryChunk = 4;
constexpr double kHopsOfASurveyedLane = 10;
constexpr double kHopsOfARoute = 20;
constexpr double kHopsOfAClaim = 20;
constexpr double kHopsOfASandbox = 1500;
constexpr double kHopsOfASandboxPort = 10;
constexpr double kHopsOfACatchUp = 500;

double CostOfHops(const Episode& episode, std::uint64_t hops) {
  return static_cast<double>(hops) +
         kHopsOfAChunk * static_cast<double>(std::min(episode.chunks, hops));
}

}  // namespace

Payoff::Payoff(const Job& job)
    : m_job(job),
      m_balance(kHopsOfNoAccount + kStakeOfTheJob *
                                       std::min(job.plannedBytes, job.ranks * job.bytesOfARank) /
                                       job.frameBytes) {}

double Payoff::PlainCost(const Episode& episode) const {
  return kLinksOfAFrame * static_cast<double>(episode.bytes) / m_job.frameBytes +
         kHopsOfAChunk * static_cast<double>(episode.chunks);
}

void Payoff::OnBegun(const Episode& episode) {
  if (episode.script >= m_accounts.size()) m_accounts.resize(episode.script + 1);
  Account& account = m_accounts[episode.script];
  if (account.operations > 0 && episode.operation <= account.lastOperation) return;
  account.lastOperation = episode.operation;
  const double cost = PlainCost(episode);
  const double repeatsBeforeStop =
      m_job.ranks * m_job.bytesOfARank / std::max(static_cast<double>(episode.bytes), 1.0);
  const double costOfAll = cost * std::min(static_cast<double>(episode.repeats), repeatsBeforeStop);
  const double stake = kStakeOfAScript * costOfAll;
  const bool isFirst = ++account.operations == 1;
  if (isFirst) m_balance += stake;
  // Not even replaying all its other episodes would pay for one sandbox.
  if (stake + costOfAll - cost < kHopsOfASandbox) return;

  // The first episode finds ports that have never been used, so it takes a few to come to a replay.
  const double oneTry = 3 * kHopsOfASandbox + cost / 2;
  if (isFirst) {
    account.floor = -std::max(kLossOfAScript * costOfAll, oneTry);
  } else if (account.gain <= account.floor && account.operations >= account.nextTry &&
             m_balance > oneTry + cost) {
    account.floor = account.gain - oneTry;
    account.nextTry = 2 * account.operations;
  }
}

bool Payoff::AllowsSurvey(const Episode& episode) const {
  // It would read the whole plan of an episode that the stop time cuts short.
  if (static_cast<double>(episode.bytes) > episode.ranks * m_job.bytesOfARank) return false;
  return m_balance > 0 || m_accounts[episode.script].gain > 0;
}

bool Payoff::AllowsRehearsal(const Episode& episode) const {
  const Account& account = m_accounts[episode.script];
  return AllowsSurvey(episode) && (account.gain > account.floor || m_spent < kHopsOfNoAccount);
}

void Payoff::OnScriptRead(const Episode& episode, const Script& script) {
  Spend(episode, kHopsOfADryChunk * static_cast<double>(episode.chunks + script.lanes.size()));
}

void Payoff::OnSurveyed(const Episode& episode, const Script& script) {
  Spend(episode, kHopsOfASurveyedLane * static_cast<double>(script.lanes.size()));
}

void Payoff::OnRoutesResolved(const Episode& episode, const Script& script) {
  double routes = 0;
  for (const ns3::fabric::Lane& lane : script.lanes) routes += std::max(lane.queuePairs, 1U);
  Spend(episode, kHopsOfARoute * routes);
}

void Payoff::OnClaimed(const Episode& episode, const Course& course) {
  Spend(episode, kHopsOfAClaim + static_cast<double>(course.footprint.ports.size()));
}

void Payoff::OnRehearsed(const Episode& episode, const Course& course, const Outcome& outcome) {
  Spend(episode, kHopsOfASandbox +
                     kHopsOfASandboxPort * static_cast<double>(course.footprint.ports.size()) +
                     CostOfHops(episode, outcome.hopsSimulated));
  // One that congests the fabric even alone is likely to do so again.
  double& floor = m_accounts[episode.script].floor;
  if (!outcome.isReusable && floor < 0) floor /= 2;
}

void Payoff::OnReplayed(const Episode& episode, const Outcome& outcome) {
  const double saved = CostOfHops(episode, outcome.hopsSimulated);
  m_accounts[episode.script].gain += saved;
  m_balance += saved;
}

void Payoff::OnRetracted(const Episode& episode, const Outcome* outcome) {
  Spend(episode,
        kHopsOfACatchUp + (outcome == nullptr ? 0 : CostOfHops(episode, outcome->hopsSimulated)));
}

void Payoff::Spend(const Episode& episode, double hops) {
  m_accounts[episode.script].gain -= hops;
  m_balance -= hops;
  m_spent += hops;
}

}  // namespace railyard::reuse
