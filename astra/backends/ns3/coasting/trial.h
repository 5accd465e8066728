#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "astra/backends/ns3/chunk-flow-adapter.h"
#include "astra/backends/ns3/coasting/stage.h"
#include "astra/backends/ns3/reuse/instance-state.h"

namespace railyard::coasting {

/// Episodes that are simulated together in an isolated network, packet by packet. It stops early if
/// the run is interrupted.
class Trial final : private ns3::fabric::Observer, private ChunkFlowAdapter {
 public:
  struct Entrant {
    /// Its placed plan must have lasting routes.
    const reuse::InstanceState* instance = nullptr;
    /// When its first rank enters.
    Picoseconds start = 0;
    /// The others follow as in the episode's entries, and not at once.
    bool isStaggered = false;
  };

  Trial(const Stage& stage, std::span<const Entrant> entrants);

  void RunUntil(Picoseconds time);
  /// Or until nothing is left to happen.
  void RunUntilOver(std::span<const std::size_t> entrants);
  /// Runs for `least`, and up to eight times as long until the throughput has ceased to drift. It
  /// measures the second half of that time, and gives its start.
  Picoseconds RunUntilSteady(Picoseconds least);

  Picoseconds Now() const { return TimeOf(*m_net); }
  bool IsOver(std::size_t entrant) const { return m_players[entrant].collective.run.IsOver(); }
  /// A flow has been given up, or nothing is left to happen and an entrant is not over.
  bool IsStuck() const;
  /// By place, for an entrant that is over.
  const std::vector<Picoseconds>& ExitsOf(std::size_t entrant) const {
    return m_players[entrant].exits;
  }
  /// By lane of its signature.
  std::span<const std::uint64_t> DeliveredBytes(std::size_t entrant) const {
    return m_players[entrant].deliveredBytes;
  }
  /// The share of their bytes that these lanes of its signature have delivered while it was
  /// measured, or with `sinceStart` in all.
  double ProgressOf(std::size_t entrant, std::span<const std::uint32_t> lanes,
                    bool sinceStart = false) const;
  std::span<const ns3::fabric::PortId> Ports() const { return m_routeSet.footprint.ports; }
  ns3::fabric::Effects Conclude() { return m_isolated->Conclude(); }

 private:
  struct Player {
    GroupCollective collective;
    const reuse::PlanTraffic& planTraffic;
    /// Where its places begin among the nodes of the traffic.
    std::uint32_t firstNode = 0;
    std::vector<Picoseconds> exits;
    std::vector<std::uint64_t> deliveredBytes;
    std::vector<std::uint64_t> bytesBeforeMeasuring;
    bool isAwaited = false;
  };

  /// Gives the bytes that all deliver from now until then, a picosecond.
  double MeasureUntil(Picoseconds time);
  void Act(std::uint32_t entrant);

  void Post(const Transfer& transfer, std::uint64_t tag, Picoseconds delay) override;
  void TellSent(const Transfer& transfer) override;
  void TellDelivered(const Transfer& transfer) override;

  void OnTimer(std::uint32_t place, std::uint64_t entrant) override;
  void OnFlowSent(const ns3::FabricFlowRecord& record) override;
  void OnFlowEnded(const ns3::FabricFlowRecord& record) override;
  void OnHeartbeat() override;

  EpisodeSource& m_source;
  std::vector<Player> m_players;
  std::vector<ns3::fabric::Lane> m_lanes;
  ns3::fabric::RouteSet m_routeSet;
  std::unique_ptr<ns3::fabric::IsolatedNetwork> m_isolated;
  ns3::fabric::Network* m_net = nullptr;
  /// The awaited entrants that are not over.
  std::size_t m_awaited = 0;
  bool m_hasFailedFlow = false;
  CollectiveOutcome m_pending;
};

}  // namespace railyard::coasting
