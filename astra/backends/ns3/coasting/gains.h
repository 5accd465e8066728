#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "astra/backends/ns3/coasting/link-shares.h"

namespace railyard::coasting {

/// How hard a fair pace is: 0 at full speed, and 4 more for each halving.
int SeverityOf(double fairPace);

/// What packets have made of fair shares: the pace that they achieved, over the fair one.
class Gains {
 public:
  /// An episode under some contention.
  struct Case {
    /// Its signature and group.
    std::uint64_t site = 0;
    std::uint32_t plan = 0;
    int severity = 0;
  };

  /// Counts a use, and gives whether there are too few samples for it. A plan needs the square root
  /// of its uses, so that it is sampled throughout a run at a cost that dwindles.
  bool NeedsTrial(const Case& wanted);
  void Add(const Case& measured, double gain);
  /// The site's own, or else one of the latest of its plan and severity. Those are dealt out by
  /// site, since the slowest of a group decides and a mean would hide it.
  std::optional<double> SampleFor(const Case& wanted) const;
  /// For an episode that outlasts its samples many times, so that their luck evens out.
  std::optional<double> MeanFor(const Case& wanted) const;

 private:
  struct Pool {
    std::uint64_t uses = 0;
    /// Each sample adds one, and so does each trial, which may fail to give any.
    std::uint64_t effort = 0;
    std::deque<double> latest;
  };
  struct Own {
    int severity = 0;
    double gain = 1;
  };

  /// Null if there are none.
  const std::deque<double>* LatestFor(const Case& wanted) const;
  const Own* OwnOf(const Case& wanted) const;

  std::map<std::pair<std::uint32_t, int>, Pool> m_pools;
  std::unordered_map<std::uint64_t, Own> m_ofSite;
};

}  // namespace railyard::coasting
