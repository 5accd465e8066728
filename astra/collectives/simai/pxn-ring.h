#pragma once

#include "astra/collectives/ring.h"

namespace railyard {

/// A ring that keeps to its rail: a hop out of a server first crosses NVLink to the GPU with the
/// receiver's local index, which relays it.
class PxnRingPlan final : public RingPlan {
 public:
  using RingPlan::RingPlan;

  ChunkCounts CountsOf(std::uint32_t member) const override;
  std::uint64_t TotalBytes() const override;
  void OnDelivered(const Chunk& chunk, std::vector<Chunk>& ready) override;

 private:
  Chunk Route(Chunk hop) const override;
  bool HasRelays(std::uint32_t server) const;
};

}  // namespace railyard
