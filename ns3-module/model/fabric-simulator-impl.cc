#include "ns3/fabric-simulator-impl.h"

#include <algorithm>

#include "ns3/abort.h"
#include "ns3/fabric-records.h"
#include "ns3/make-event.h"
#include "ns3/simulator.h"

namespace ns3 {

NS_OBJECT_ENSURE_REGISTERED(FabricSimulatorImpl);

TypeId FabricSimulatorImpl::GetTypeId() {
  static const TypeId kTypeId = TypeId("ns3::FabricSimulatorImpl")
                                    .SetParent<SimulatorImpl>()
                                    .SetGroupName("GpuFabric")
                                    .AddConstructor<FabricSimulatorImpl>();
  return kTypeId;
}

bool FabricSimulatorImpl::Attach(FabricEventSource* source) {
  if (m_source != nullptr) return false;
  m_source = source;
  return true;
}

void FabricSimulatorImpl::Detach() {
  m_source = nullptr;
  m_sourceIsRunning = false;  // an exception may have cut its run short
}

void FabricSimulatorImpl::Run() {
  m_isStopped = false;
  while (!m_isStopped) {
    const std::int64_t ordinaryTime =
        m_events->IsEmpty() ? kFabricNever
                            : static_cast<std::int64_t>(m_events->PeekNext().key.m_ts);
    if (m_source != nullptr && m_source->NextTime() < ordinaryTime) {
      m_current.m_context = Simulator::NO_CONTEXT;
      m_sourceIsRunning = true;
      m_source->RunBefore(ordinaryTime);
      m_now = m_source->CurrentTime();
      m_sourceIsRunning = false;
    } else if (!m_events->IsEmpty()) {
      RunOrdinaryEvent();
    } else {
      return;
    }
  }
}

void FabricSimulatorImpl::RunOrdinaryEvent() {
  const Scheduler::Event event = m_events->RemoveNext();
  NS_ABORT_MSG_IF(static_cast<std::int64_t>(event.key.m_ts) < m_now,
                  "a sink scheduled an event at a time that the fabric's threads had passed");
  PreEventHook(EventId(event.impl, event.key.m_ts, event.key.m_context, event.key.m_uid));
  m_current = event.key;
  m_now = static_cast<std::int64_t>(event.key.m_ts);
  ++m_eventCount;
  // It takes over the queue's reference, which an exception would otherwise leak.
  const Ptr<EventImpl> action(event.impl, false);
  action->Invoke();
}

void FabricSimulatorImpl::InterruptSource(std::int64_t time) {
  if (m_sourceIsRunning) m_source->LowerLimit(std::max(time, NowSteps() + 1));
}

bool FabricSimulatorImpl::IsFinished() const {
  const bool sourceIsEmpty = m_source == nullptr || m_source->NextTime() == kFabricNever;
  return m_isStopped || (m_events->IsEmpty() && sourceIsEmpty);
}

void FabricSimulatorImpl::Stop() {
  m_isStopped = true;
  InterruptSource(NowSteps());
}

FabricStopResult FabricSimulatorImpl::Stop(const Time& delay) {
  void (*const stopNow)() = &Simulator::Stop;
  return static_cast<FabricStopResult>(Simulator::Schedule(delay, stopNow));
}

std::int64_t FabricSimulatorImpl::NowSteps() const {
  return m_sourceIsRunning ? m_source->CurrentTime() : m_now;
}

Time FabricSimulatorImpl::Now() const {
  return TimeStep(static_cast<std::uint64_t>(NowSteps()));
}

Time FabricSimulatorImpl::GetMaximumSimulationTime() const {
  return TimeStep(kFabricNever);
}

EventId FabricSimulatorImpl::Insert(std::uint32_t context, const Time& delay, EventImpl* event) {
  NS_ABORT_MSG_IF(delay.IsStrictlyNegative(), "an event cannot be scheduled in the past");
  const std::int64_t time = NowSteps() + delay.GetTimeStep();
  const Scheduler::EventKey key{static_cast<std::uint64_t>(time), m_nextUid++, context};
  m_events->Insert({event, key});
  InterruptSource(time);
  return {event, key.m_ts, key.m_context, key.m_uid};
}

EventId FabricSimulatorImpl::Schedule(const Time& delay, EventImpl* event) {
  return Insert(GetContext(), delay, event);
}

void FabricSimulatorImpl::ScheduleWithContext(std::uint32_t context, const Time& delay,
                                              EventImpl* event) {
  Insert(context, delay, event);
}

EventId FabricSimulatorImpl::ScheduleNow(EventImpl* event) {
  return Insert(GetContext(), Time(0), event);
}

EventId FabricSimulatorImpl::ScheduleDestroy(EventImpl* event) {
  return m_destroyEvents.emplace_back(Ptr<EventImpl>(event, false), NowSteps(),
                                      Simulator::NO_CONTEXT, EventId::UID::DESTROY);
}

bool FabricSimulatorImpl::IsExpired(const EventId& id) const {
  if (id.PeekEventImpl() == nullptr || id.PeekEventImpl()->IsCancelled()) return true;
  if (id.GetUid() == EventId::UID::DESTROY) {
    return std::find(m_destroyEvents.begin(), m_destroyEvents.end(), id) == m_destroyEvents.end();
  }
  return !(m_current < Scheduler::EventKey{id.GetTs(), id.GetUid(), id.GetContext()});
}

Time FabricSimulatorImpl::GetDelayLeft(const EventId& id) const {
  return IsExpired(id) ? Time(0) : TimeStep(id.GetTs()) - Now();
}

void FabricSimulatorImpl::Cancel(const EventId& id) {
  if (!IsExpired(id)) id.PeekEventImpl()->Cancel();
}

void FabricSimulatorImpl::Remove(const EventId& id) {
  if (id.GetUid() == EventId::UID::DESTROY) {
    m_destroyEvents.remove(id);
  } else if (!IsExpired(id)) {
    m_events->Remove({id.PeekEventImpl(), {id.GetTs(), id.GetUid(), id.GetContext()}});
    id.PeekEventImpl()->Cancel();
    id.PeekEventImpl()->Unref();
  }
}

void FabricSimulatorImpl::SetScheduler(ObjectFactory schedulerFactory) {
  const Ptr<Scheduler> scheduler = schedulerFactory.Create<Scheduler>();
  while (m_events && !m_events->IsEmpty()) scheduler->Insert(m_events->RemoveNext());
  m_events = scheduler;
}

void FabricSimulatorImpl::Destroy() {
  while (!m_destroyEvents.empty()) {
    const EventId id = m_destroyEvents.front();
    m_destroyEvents.pop_front();
    id.PeekEventImpl()->Invoke();
  }
}

void FabricSimulatorImpl::DoDispose() {
  while (m_events && !m_events->IsEmpty()) m_events->RemoveNext().impl->Unref();
  m_events = nullptr;
  SimulatorImpl::DoDispose();
}

}  // namespace ns3
