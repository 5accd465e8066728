#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "../core/network.h"
#include "partitioning.h"
#include "threading-policy.h"
#include "worker-pool.h"

namespace ns3::fabric {

/// Why a network must keep to one thread whatever its topology, or an empty string.
std::string ObstacleToThreads(const Network& net, const FabricThreading& threading);

/// Runs a network's events on several threads, with the results of one.
///
/// Time passes in windows so short that nothing which one partition or a sink does in a window can
/// reach another within it. The network itself keeps the timers and new flows, and hands the other
/// events to their partitions as their window comes. After each window it goes through the same
/// time again, running the timers and delivering the partitions' notifications. Where threads do
/// not pay, and outside RunBefore, it has all events back and is an ordinary network. It then also
/// changes between the partitionings by servers, by rails and by leaves, as the traffic allows.
class ParallelEngine final : private Coordinator {
 public:
  ParallelEngine(Network& net, Partitioning byServers, const FabricThreading& threading);
  ParallelEngine(const ParallelEngine&) = delete;
  ParallelEngine& operator=(const ParallelEngine&) = delete;
  ~ParallelEngine() override;

  void RunBefore(Picoseconds limit);
  /// A window that has begun is finished.
  void LowerLimit(Picoseconds limit);
  /// While the network catches up with a window, its end; otherwise 0.
  Picoseconds RunUntil() const { return m_windowEnd; }
  FabricThreadedHops Hops() const { return m_hops; }

 private:
  struct PartitionState;

  void OnPoll() override;
  void DeliverNotifications(PartitionId partition) override;

  bool MayRunParallel() const { return !m_net.tracesFrames && !m_net.tracesRates; }
  bool IsByServers() const { return m_partitioning == &m_byServers; }
  bool IsByLeaves() const { return m_byLeaves && m_partitioning == &*m_byLeaves; }
  /// Those of the present partitioning.
  std::span<const std::unique_ptr<PartitionState>> Partitions() const;
  const Partitioning& ChoosePartitioning();
  bool PartitioningCarries(const FabricFlow& flow);
  bool PartitioningStillFits();
  void Prepare();
  void RunParallel();
  /// Moves each partition's frames to memory of its own. While they lie near another thread's,
  /// even on other pages, the cores' prefetchers keep taking them from each other.
  void SeparateFrames();
  Picoseconds NextTime() const;
  /// Gives the partitions their events of the window from `start`, and gives its end.
  Picoseconds Distribute(Picoseconds start);
  /// Gives whether the next window should be divided too.
  bool RunWindow(Picoseconds start);
  /// A partition's share of a window, on any thread.
  void Work(std::uint32_t partition);
  void ReceiveRemoteEvents(PartitionState& part, std::size_t side);
  void ScheduleNotifications(const PartitionState& part);
  void NotifyObserver();
  void Recycle(PartitionState& part);
  void MergePartitions();

  Network& m_net;
  Partitioning m_byServers;
  std::optional<Partitioning> m_byRails;
  /// For while every flow keeps to one leaf, so that no frame can cross. More partitions than
  /// threads then cost nothing, fit the cache better, and let a fast core relieve a slow one.
  std::optional<Partitioning> m_byLeaves;
  /// The one that the ports and the partitions are set for.
  const Partitioning* m_partitioning = nullptr;
  FabricThreading m_threading;
  Picoseconds m_window;
  Picoseconds m_windowByLeaves;
  ThreadingPolicy m_policy;
  Picoseconds m_limit = kFabricNever;
  bool m_isParallel = false;
  bool m_wantsThreads = false;
  std::uint32_t m_reroutings = 0;
  std::uint32_t m_catchUps = 0;
  /// A flow is about to start that the partitioning cannot carry.
  bool m_outgrowsPartitioning = false;
  FabricThreadedHops m_hops;
  std::uint64_t m_choosesAfterHops = 0;
  std::uint64_t m_separatesAfterHops = 0;
  std::uint64_t m_lastWindowEvents = 0;
  std::uint64_t m_eventsSinceHeartbeat = 0;
  ThreadingPolicy::Seconds m_timeOfAnEvent{};

  // What the threads read.

  Picoseconds m_windowEnd = 0;
  /// Its parity says which of their two outboxes the partitions fill.
  std::uint64_t m_windowCount = 0;
  bool m_timesWork = false;
  std::vector<std::unique_ptr<PartitionState>> m_partitions;
  std::optional<WorkerPool> m_workers;
};

}  // namespace ns3::fabric
