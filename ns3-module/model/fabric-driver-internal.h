#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "ns3/event-id.h"
#include "ns3/fabric-simulator-impl.h"

#include "core/network.h"
#include "threads/parallel-engine.h"

namespace ns3::fabric {

/// Runs a network's calendar under whichever engine ns-3 has. The fast engine calls it directly.
/// Under any other, one ns-3 event drains each timestamp.
class Driver : public FabricEventSource {
 public:
  explicit Driver(Network& net);
  /// Takes the calendar off the engine.
  void Disconnect();

  /// Applies a change, which may schedule events, at ns-3's present time.
  template <typename Change>
  void Apply(Change change) {
    if (!m_isRunning) SynchroniseClock();
    change();
    if (!m_isRunning) PlanDrain();
  }

  /// As Fabric::UseThreads.
  std::string UseThreads(const FabricThreading& threading);
  FabricThreadedHops ThreadedHops() const {
    return m_parallel ? m_parallel->Hops() : FabricThreadedHops();
  }
  /// Throws std::logic_error if threads have already run beyond `time`.
  void RequireNotYetRun(Picoseconds time) const;

  std::int64_t NextTime() const override { return m_net.calendar.NextTime(); }
  void RunBefore(std::int64_t limit) override;
  void LowerLimit(std::int64_t limit) override;
  std::int64_t CurrentTime() const override { return m_net.Now(); }

 private:
  void SynchroniseClock();
  void PlanDrain();
  void DrainWhenLast(std::uint64_t userEventsBefore);

  Network& m_net;
  Ptr<FabricSimulatorImpl> m_fastEngine;
  /// Null with one thread.
  std::unique_ptr<ParallelEngine> m_parallel;
  bool m_isRunning = false;
  EventId m_drain;
  Picoseconds m_drainAt = kFabricNever;
};

}  // namespace ns3::fabric
