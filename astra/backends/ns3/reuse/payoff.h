#pragma once

#include <cstdint>
#include <vector>

#include "astra/backends/ns3/reuse/sites.h"

namespace railyard::reuse {

/// What reuse has cost and saved, which decides where it is tried. It counts in hops of the packet
/// model and never in time, so a run decides alike on every machine.
///
/// Reuse may lose a twentieth of what simulating every packet would take. Each script has its part
/// of that, so that one which never replays does not use up the gains of the others.
class Payoff {
 public:
  /// What bounds the work of a run.
  struct Job {
    double plannedBytes = 0;
    double ranks = 0;
    /// The most that a rank can send before the stop time.
    double bytesOfARank = 0;
    /// No frame holds more.
    double frameBytes = 1;
  };

  explicit Payoff(const Job& job);

  void OnBegun(const Episode& episode);
  /// Whether to find out where the episode sends, without which it keeps all others from reuse.
  bool AllowsSurvey(const Episode& episode) const;
  bool AllowsRehearsal(const Episode& episode) const;

  void OnScriptRead(const Episode& episode, const Script& script);
  void OnSurveyed(const Episode& episode, const Script& script);
  void OnRoutesResolved(const Episode& episode, const Script& script);
  void OnClaimed(const Episode& episode, const Course& course);
  void OnRehearsed(const Episode& episode, const Course& course, const Outcome& outcome);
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

  Job m_job;
  /// What may still be lost.
  double m_balance;
  double m_spent = 0;
  /// By script.
  std::vector<Account> m_accounts;
};

}  // namespace railyard::reuse
