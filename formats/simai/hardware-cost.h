#pragma once

#include <optional>

#include "astra/backends/analytical/server-hardware.h"
#include "formats/simai/collective-cost.h"
#include "formats/simai/ratio-table.h"

namespace railyard {

/// Times from the bandwidths of a server's NVLinks and NICs, as SimAI's later versions find them.
class HardwareCost : public CollectiveCost {
 public:
  /// Without ratio tables, every size reaches the full bandwidth.
  HardwareCost(ServerHardware server, const Parallelism& parallelism,
               std::optional<RatioTables> ratios);

  double Nanoseconds(const RowCollective& collective) override;
  double PipelineGibPerSecond() const override { return m_server.nicGibPerSecond; }

 private:
  /// How a group lies on the servers, and its share of each.
  struct Spread {
    std::uint32_t servers = 1;
    std::uint32_t gpus = 1;
    double nics = 0;
  };

  Spread SpreadOf(const RowCollective& collective) const;
  double RingNvlinkGibPerSecond(const Spread& spread) const;
  double IdealGibPerSecond(CollectiveKind kind, const Spread& spread) const;
  double Ratio(const RowCollective& collective, const Spread& spread) const;

  ServerHardware m_server;
  Parallelism m_parallelism;
  std::optional<RatioTables> m_ratios;
};

}  // namespace railyard
