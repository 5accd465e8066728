#pragma once

#include <optional>
#include <set>

#include "common/log.h"
#include "formats/simai/bus-bandwidths.h"
#include "formats/simai/collective-cost.h"

namespace railyard {

/// The entry by which SimAI times a collective; none where it lets the collective cost nothing.
std::optional<BusbwKey> BusbwKeyOf(const RowCollective& collective, const Parallelism& parallelism);

/// Times from a busbw.yaml. It warns where SimAI's choice of entry is not the obvious one.
class BusbwCost : public CollectiveCost {
 public:
  BusbwCost(BusBandwidths bandwidths, const Parallelism& parallelism, Log& log);

  double Nanoseconds(const RowCollective& collective) override;
  double PipelineGibPerSecond() const override;

 private:
  void WarnOfSubstitute(const RowCollective& collective, std::optional<BusbwKey> used);

  BusBandwidths m_bandwidths;
  Parallelism m_parallelism;
  Log& m_log;
  std::set<std::pair<GroupKind, CollectiveKind>> m_seen;
};

}  // namespace railyard
