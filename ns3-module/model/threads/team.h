#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "../core/network.h"
#include "division.h"
#include "payoff.h"
#include "workers.h"

namespace ns3::fabric {

/// Why a network must keep to one thread whatever its topology, or an empty string.
std::string ObstacleToThreads(const Network& net, const FabricThreading& threading);

/// Runs a network's events on several threads, with the results of one.
///
/// Time passes in windows so short that nothing which one partition or a sink does in a window can
/// reach another within it. The network itself keeps the timers and new flows, and hands the other
/// events to their partitions as their window comes. After each window it goes through the same
/// time again, running the timers and delivering the partitions' notices. Where threads do not pay,
/// and outside RunBefore, it has all events back and is an ordinary network. It then also changes
/// between the divisions by servers, by rails and by leaves, as the traffic allows.
class Team final : private Supervisor {
 public:
  Team(Network& net, Division byServers, const FabricThreading& threading);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() override;

  void RunBefore(Picoseconds limit);
  /// A window that has begun is finished.
  void LowerLimit(Picoseconds limit);
  /// While the network catches up with a window, its end; otherwise 0.
  Picoseconds RunUntil() const { return m_windowEnd; }
  FabricThreadedHops Hops() const { return m_hops; }

 private:
  struct Member;

  void OnPulse() override;
  void DeliverNotices(PartitionId partition) override;

  bool MayDivide() const { return !m_net.tracesFrames && !m_net.tracesRates; }
  bool IsByServers() const { return m_division == &m_byServers; }
  bool IsByLeaves() const { return m_byLeaves && m_division == &*m_byLeaves; }
  /// Those of the present division.
  std::span<const std::unique_ptr<Member>> Members() const;
  const Division& ChooseDivision();
  bool DivisionCarries(const FabricFlow& flow);
  bool DivisionStillFits();
  void Prepare();
  void RunDivided();
  /// Moves each partition's frames to memory of its own. While they lie near another thread's,
  /// even on other pages, the cores' prefetchers keep taking them from each other.
  void SeparateFrames();
  Picoseconds NextTime() const;
  /// Gives the partitions their events of the window from `start`, and gives its end.
  Picoseconds HandOut(Picoseconds start);
  /// Gives whether the next window should be divided too.
  bool RunWindow(Picoseconds start);
  /// A partition's share of a window, on any thread.
  void Work(std::uint32_t partition);
  void OpenMail(Member& member, std::size_t side);
  void ScheduleNotices(const Member& member);
  void CatchUp();
  void Recycle(Member& member);
  void Reunite();

  Network& m_net;
  Division m_byServers;
  std::optional<Division> m_byRails;
  /// For while every flow keeps to one leaf, so that no frame can cross. More partitions than
  /// threads then cost nothing, fit the cache better, and let a fast core relieve a slow one.
  std::optional<Division> m_byLeaves;
  /// The one that the ports and the members are set for.
  const Division* m_division = nullptr;
  FabricThreading m_threading;
  Picoseconds m_window;
  Picoseconds m_windowByLeaves;
  Payoff m_payoff;
  Picoseconds m_limit = kFabricNever;
  bool m_isDivided = false;
  bool m_wantsToDivide = false;
  std::uint32_t m_reroutings = 0;
  std::uint32_t m_catchUps = 0;
  /// A flow is about to start that the division cannot carry.
  bool m_outgrowsDivision = false;
  FabricThreadedHops m_hops;
  std::uint64_t m_choosesAfterHops = 0;
  std::uint64_t m_separatesAfterHops = 0;
  std::uint64_t m_lastWindowEvents = 0;
  std::uint64_t m_eventsSinceHeartbeat = 0;
  Payoff::Seconds m_timeOfAnEvent{};

  // What the threads read.

  Picoseconds m_windowEnd = 0;
  /// Its parity says which of their two outboxes the partitions fill.
  std::uint64_t m_windowCount = 0;
  bool m_timesWork = false;
  std::vector<std::unique_ptr<Member>> m_members;
  std::optional<Workers> m_workers;
};

}  // namespace ns3::fabric
