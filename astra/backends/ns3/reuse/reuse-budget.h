#pragma once

#include <cstdint>
#include <vector>

#include "astra/backends/ns3/reuse/reuse-cache.h"

namespace railyard::reuse {

/// What reuse has cost and saved, which decides where it is tried. It counts in hops of the packet
/// model and never in time, so a run decides alike on every machine.
///
/// Reuse may lose a twentieth of what simulating every packet would take. Each plan has its part
/// of that, so that one which never replays does not use up the gains of the others.
class ReuseBudget {
 public:
  /// What bounds the work of a run.
  struct JobBounds {
    double plannedBytes = 0;
    double ranks = 0;
    /// The most that a rank can send before the stop time.
    double bytesOfARank = 0;
    /// No frame holds more.
    double frameBytes = 1;
  };

  explicit ReuseBudget(const JobBounds& job);

  void OnBegun(const Episode& episode);
  /// Whether to find out where the episode sends, without which it keeps all others from reuse.
  bool AllowsFindingReach(const Episode& episode) const;
  bool AllowsIsolatedRun(const Episode& episode) const;

  void OnPlanRead(const Episode& episode, const PlanTraffic& planTraffic);
  void OnReachFound(const Episode& episode, const PlanTraffic& planTraffic);
  void OnRoutesResolved(const Episode& episode, const PlanTraffic& planTraffic);
  void OnClaimed(const Episode& episode, const ResolvedRoutes& resolved);
  void OnIsolatedRun(const Episode& episode, const ResolvedRoutes& resolved,
                     const Outcome& outcome);
  void OnReplayed(const Episode& episode, const Outcome& outcome);
  /// A claim was given up. `outcome` is null unless the episode was being replayed.
  void OnRetracted(const Episode& episode, const Outcome* outcome);

 private:
  struct Account {
    /// What was saved, less what was spent.
    double gain = 0;
    /// How far the gain may fall.
    double floor = 0;
    /// The operations that have begun, the highest of them, and how many bring another try.
    std::uint32_t operations = 0;
    std::uint32_t lastOperation = 0;
    std::uint32_t nextTry = 2;
  };

  /// The least that an episode costs with real packets.
  double PlainCost(const Episode& episode) const;
  void Spend(const Episode& episode, double hops);

  JobBounds m_job;
  /// What may still be lost.
  double m_balance;
  double m_spent = 0;
  /// By plan.
  std::vector<Account> m_accounts;
};

}  // namespace railyard::reuse
