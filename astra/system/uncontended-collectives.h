#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "astra/system/collective-engine.h"
#include "astra/system/collective-planner.h"
#include "astra/system/network-api.h"

namespace railyard {

/// Runs collectives of a finished job again, one group at a time, on a network without contention.
/// All of them together send only so many chunks that this stays cheap beside the job itself.
class UncontendedCollectives final : private NetworkListener {
 public:
  UncontendedCollectives(const CollectivePlanner& planner, std::unique_ptr<NetworkApi> network,
                         Picoseconds sendLatency);

  /// Nothing for one that has too many chunks, or that cannot finish.
  std::optional<Picoseconds> Time(std::uint32_t operation, std::uint32_t group);

 private:
  void OnSent(const Transfer& transfer) override { m_engine.OnSent(transfer, m_exits); }
  void OnDelivered(const Transfer& transfer) override { m_engine.OnDelivered(transfer, m_exits); }
  void OnTimer(std::uint32_t /*rank*/, std::uint64_t /*token*/) override {}

  const CollectivePlanner& m_planner;
  std::unique_ptr<NetworkApi> m_network;
  CollectiveEngine m_engine;
  std::vector<CollectiveExit> m_exits;
  std::uint64_t m_chunksLeft;
};

}  // namespace railyard
