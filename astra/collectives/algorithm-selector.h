#pragma once

#include <string_view>

#include "astra/collectives/algorithms.h"
#include "common/log.h"

namespace railyard {

struct Selection {
  const Algorithm& algorithm;
  /// A warning, where the user asked for another algorithm; otherwise empty.
  std::string_view caveat;
};

/// Chooses the algorithm for a collective on one group.
class AlgorithmSelector {
 public:
  virtual ~AlgorithmSelector() = default;

  /// No chunk of its algorithms has a shorter preparation.
  virtual Picoseconds LeastPreparation() const { return 0; }

  virtual Selection Select(const CollectiveRequest& request, const GroupLayout& layout,
                           bool tensorParallel) const = 0;
  /// What its algorithms need to know of a group.
  virtual LayoutDetail Detail() const { return LayoutDetail::Servers; }
  /// Once every collective of a run has been selected for: warns of or refuses what was chosen.
  virtual void ReviewChoices(bool /*dataIsChecked*/, Log& /*log*/) const {}
};

}  // namespace railyard
