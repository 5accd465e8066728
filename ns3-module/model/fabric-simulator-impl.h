#pragma once

#include <cstdint>
#include <list>

#include "ns3/fabric-compatibility.h"
#include "ns3/scheduler.h"
#include "ns3/simulator-impl.h"

namespace ns3 {

/// Events that are kept outside ns-3's own queue. Times are in steps of ns-3's resolution.
class FabricEventSource {
 public:
  virtual ~FabricEventSource() = default;

  /// The time of the first event, or kFabricNever.
  virtual std::int64_t NextTime() const = 0;
  /// Runs the events before `limit`.
  virtual void RunBefore(std::int64_t limit) = 0;
  /// Called from within RunBefore, to lower its limit.
  virtual void LowerLimit(std::int64_t limit) = 0;
  /// The time of the event that is running or ran last.
  virtual std::int64_t CurrentTime() const = 0;
};

/// The fast engine: an ns-3 simulator that runs a fabric's events straight from the fabric's own
/// calendar, between ordinary ns-3 events. At equal times the ordinary events go first. Results are
/// the same as under the default engine. Events may be scheduled from the simulation's thread only.
class FabricSimulatorImpl : public SimulatorImpl {
 public:
  static TypeId GetTypeId();

  /// Gives false if the engine already has a source.
  bool Attach(FabricEventSource* source);
  void Detach();

  void Destroy() override;
  bool IsFinished() const override;
  void Stop() override;
  FabricStopResult Stop(const Time& delay) override;
  EventId Schedule(const Time& delay, EventImpl* event) override;
  void ScheduleWithContext(std::uint32_t context, const Time& delay, EventImpl* event) override;
  EventId ScheduleNow(EventImpl* event) override;
  EventId ScheduleDestroy(EventImpl* event) override;
  void Remove(const EventId& id) override;
  void Cancel(const EventId& id) override;
  bool IsExpired(const EventId& id) const override;
  void Run() override;
  Time Now() const override;
  Time GetDelayLeft(const EventId& id) const override;
  Time GetMaximumSimulationTime() const override;
  void SetScheduler(ObjectFactory schedulerFactory) override;
  std::uint32_t GetSystemId() const override { return 0; }
  std::uint32_t GetContext() const override { return m_current.m_context; }
  /// Counts ordinary events only.
  std::uint64_t GetEventCount() const override { return m_eventCount; }

 private:
  void DoDispose() override;
  std::int64_t NowSteps() const;
  EventId Insert(std::uint32_t context, const Time& delay, EventImpl* event);
  void RunOrdinaryEvent();
  /// Makes the source hand back control at `time`, though not in the middle of a timestamp.
  void InterruptSource(std::int64_t time);

  Ptr<Scheduler> m_events;
  std::list<EventId> m_destroyEvents;
  FabricEventSource* m_source = nullptr;
  bool m_sourceIsRunning = false;
  bool m_isStopped = false;
  std::int64_t m_now = 0;
  /// The ordinary event that is running or ran last.
  Scheduler::EventKey m_current{0, 0, ~std::uint32_t{0}};
  std::uint32_t m_nextUid = EventId::UID::VALID;
  std::uint64_t m_eventCount = 0;
};

}  // namespace ns3
