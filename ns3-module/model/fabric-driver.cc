#include <algorithm>
#include <stdexcept>
#include <utility>

#include "ns3/default-simulator-impl.h"
#include "ns3/simulator.h"

#include "core/event-loop.h"
#include "fabric-driver-internal.h"

namespace ns3::fabric {
namespace {

/// Kept with the engine and shared by its fabrics, so that none takes another's drain for a user's
/// event: they would give way to each other for ever.
struct DrainCount : Object {
  static TypeId GetTypeId() {
    static const TypeId kTypeId = TypeId("ns3::FabricDrainCount").SetParent<Object>();
    return kTypeId;
  }

  std::uint64_t events = 0;
};

/// Counts the present event as a drain, and gives how many others the engine has run.
std::uint64_t CountDrain() {
  const Ptr<SimulatorImpl> engine = Simulator::GetImplementation();
  if (!engine->GetObject<DrainCount>()) engine->AggregateObject(CreateObject<DrainCount>());
  return engine->GetEventCount() - ++engine->GetObject<DrainCount>()->events;
}

}  // namespace

Driver::Driver(Network& net)
    : m_net(net), m_fastEngine(DynamicCast<FabricSimulatorImpl>(Simulator::GetImplementation())) {
  if (m_fastEngine && !m_fastEngine->Attach(this)) m_fastEngine = nullptr;
}

void Driver::Disconnect() {
  if (m_fastEngine) m_fastEngine->Detach();
  m_fastEngine = nullptr;
  m_drain.Cancel();
}

std::string Driver::UseThreads(const FabricThreading& threading) {
  if (m_parallel) throw std::logic_error("the fabric already has its threads");
  if (threading.threads <= 1) return "";
  if (!m_fastEngine) return "ns-3's default engine is in use";
  if (std::string obstacle = ObstacleToThreads(m_net, threading); !obstacle.empty())
    return obstacle;
  Partitioning partitioning = PartitionByServers(m_net, threading.threads);
  if (partitioning.partitions == 1) return "NVLink and short links hold the whole fabric together";
  m_parallel = std::make_unique<ParallelEngine>(m_net, std::move(partitioning), threading);
  return "";
}

void Driver::RequireNotYetRun(Picoseconds time) const {
  if (m_parallel && time < m_parallel->RunUntil())
    throw std::logic_error("a flow starts sooner than was promised to the fabric's threads");
}

void Driver::RunBefore(std::int64_t limit) {
  m_isRunning = true;
  if (m_parallel) {
    m_parallel->RunBefore(limit);
  } else {
    m_net.calendar.SetLimit(limit);
    RunEvents(m_net);
  }
  m_isRunning = false;
}

void Driver::LowerLimit(std::int64_t limit) {
  if (m_parallel) {
    m_parallel->LowerLimit(limit);
  } else {
    m_net.calendar.SetLimit(std::min(limit, m_net.calendar.Limit()));
  }
}

void Driver::SynchroniseClock() {
  m_net.calendar.AdvanceTo(Simulator::Now().GetTimeStep());
}

void Driver::PlanDrain() {
  if (m_fastEngine) return;
  const Picoseconds time = NextTime();
  if (time >= m_drainAt) return;
  Simulator::Remove(m_drain);
  m_drainAt = time;
  m_drain = Simulator::Schedule(Time(time) - Simulator::Now(), &Driver::DrainWhenLast, this,
                                ~std::uint64_t{0});
}

void Driver::DrainWhenLast(std::uint64_t userEventsBefore) {
  // A user's events go first at equal times. ns-3 runs those in the order of their scheduling, so
  // this event steps to the back until none has run since it last did so.
  if (const std::uint64_t userEvents = CountDrain(); userEvents != userEventsBefore) {
    m_drain = Simulator::ScheduleNow(&Driver::DrainWhenLast, this, userEvents);
    return;
  }
  try {
    RunBefore(m_drainAt + 1);
  } catch (...) {
    // ns-3's default engine keeps its reference to an event that throws.
    if (DynamicCast<DefaultSimulatorImpl>(Simulator::GetImplementation())) {
      m_drain.PeekEventImpl()->Unref();
    }
    throw;
  }
  m_drainAt = kFabricNever;
  PlanDrain();
}

}  // namespace ns3::fabric
