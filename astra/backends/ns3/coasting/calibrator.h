#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra/backends/ns3/coasting/coast.h"
#include "astra/backends/ns3/coasting/gains.h"
#include "astra/backends/ns3/coasting/trial.h"
#include "astra/backends/ns3/coasting/wake.h"

namespace railyard::coasting {

/// Finds what contention really costs an episode, from trials of it or of others like it.
class Calibrator {
 public:
  Calibrator(const Stage& stage, const LinkShares& shares, Wake& wake);

  /// Sets the gain of an episode that has been exposed.
  void Price(Coast& coast);

  std::uint64_t Trials() const { return m_trials; }
  std::uint64_t HopsSimulated() const { return m_hopsSimulated; }

 private:
  /// Those that take part in a trial. One is judged only if all its rivals do.
  struct Member {
    const Coast* coast = nullptr;
    bool isJudged = false;
    /// In the trial.
    Picoseconds start = 0;
  };

  bool IsLong(const Coast& coast) const;
  std::vector<Member> Gather(const Coast& first) const;
  void Try(const Coast& first);
  /// By member: what fair shares come to in a trial, until its end or else from `measuredFrom` on.
  std::vector<Sharer> SharesIn(const Trial& trial, std::span<const Member> members,
                               Picoseconds measuredFrom);

  Stage m_stage;
  const LinkShares& m_shares;
  Wake& m_wake;
  Gains m_gains;
  /// Empty between trials.
  LinkShares m_sharesOfTrial;
  std::uint64_t m_trials = 0;
  std::uint64_t m_hopsSimulated = 0;
};

}  // namespace railyard::coasting
