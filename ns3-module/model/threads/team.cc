#include "team.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include <fmt/core.h>

#include "../core/event-loop.h"
#include "../core/look-ahead.h"
#include "../core/mail.h"
#include "../core/messages.h"
#include "../core/prefetch.h"
#include "../core/recovery.h"

namespace ns3::fabric {
namespace {

/// Unlike the wall clock, it leaves out the time that other programs take.
Payoff::Seconds ProcessorTimeOfThread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Payoff::Seconds SetUpTime(const Network& net) {
  constexpr Payoff::Seconds kOfThreads{50e-6};
  constexpr Payoff::Seconds kOfAPort{10e-9};
  return kOfThreads + static_cast<double>(net.ports.size()) * kOfAPort;
}

/// Separating visits every port and frame, which short spells of threads could not each repay.
constexpr std::uint64_t kHopsOfAPortBetweenSeparations = 16;

/// Longer ones save little more, and hold up the heartbeat.
constexpr int kMostGrowthOfAWindow = 8;

std::optional<Division> DivideByLeaves(const Network& net, const Division& byServers,
                                       const FabricThreading& threading) {
  constexpr std::uint32_t kMostOfAThread = 4;
  // Each has its own tables of routes.
  constexpr std::uint32_t kMostInAll = 32;
  // With fewer, a slot of the calendar holds too few events to repay its opening.
  constexpr std::uint32_t kLeastNodes = 32;
  const std::uint32_t threads = byServers.partitions;
  const std::uint32_t most =
      std::min(kMostInAll, threading.always ? kMostInAll : net.graph.NodeCount() / kLeastNodes);
  return DivideByRails(net, byServers, threads * std::clamp(most / threads, 1U, kMostOfAThread));
}

void MoveInto(Pool<Frame>& pool, FrameQueue& queue) {
  for (FrameQueue old = std::exchange(queue, {}); !old.Empty();) {
    Frame* copy = pool.Take();
    *copy = *old.Pop();
    queue.Push(copy);
  }
}

/// The flows of the coming notices are in another core's cache, and their messages too.
void FetchAhead(std::span<const HeldNotice> notices) {
  constexpr std::size_t kStep = 4;
  if (notices.size() <= 2 * kStep) return;
  FetchWhole(notices[2 * kStep].notice.flow);
  if (const QueuePair* sooner = notices[kStep].notice.flow) FetchWhole(sooner->message);
}

}  // namespace

std::string ObstacleToThreads(const Network& net, const FabricThreading& threading) {
  if (threading.leastSendDelayPs < kShortestWindow) {
    return fmt::format("a send may follow what it waits for within {}, and threads need {}",
                       railyard::FormatDuration(threading.leastSendDelayPs),
                       railyard::FormatDuration(kShortestWindow));
  }
  if (net.tracesFrames || net.tracesRates) return "packets or rates are being traced";
  if (!net.congestionControl->IsThreadSafe())
    return "the congestion control does not declare itself thread-safe";
  if (!net.loadBalancer->IsThreadSafe())
    return "the load balancer does not declare itself thread-safe";
  return "";
}

struct alignas(64) Team::Member {
  /// The first uses the plant's searches, which are idle while a window runs.
  Member(Network& whole, std::uint32_t partitions, PartitionId id)
      : ownRouting(id == 0 ? nullptr : std::make_unique<Routing>(whole.graph)),
        net(whole.plant, static_cast<const Rules&>(whole), whole.observer,
            id == 0 ? whole.routing : *ownRouting, ownRelays),
        partition{.id = id} {
    net.partition = &partition;
    for (std::vector<Mail>& outbox : outboxes) outbox.resize(partitions);
  }

  std::unique_ptr<Routing> ownRouting;
  RelayFinder ownRelays;
  Network net;
  Partition partition;
  std::array<std::vector<Mail>, 2> outboxes;

  // Of the last window.

  Picoseconds nextTime = kFabricNever;
  std::uint32_t events = 0;
  Payoff::Seconds work{};
  std::size_t deliveredNotices = 0;
};

Team::Team(Network& net, Division byServers, const FabricThreading& threading)
    : m_net(net),
      m_byServers(std::move(byServers)),
      m_byRails(DivideByRails(net, m_byServers, m_byServers.partitions)),
      m_byLeaves(m_byRails ? DivideByLeaves(net, m_byServers, threading) : std::nullopt),
      m_threading(threading),
      m_window(std::min({m_byServers.cutDelay, m_byRails ? m_byRails->cutDelay : kFabricNever,
                         threading.leastSendDelayPs, recovery::kLossDelay})),
      m_windowByLeaves(std::min(threading.leastSendDelayPs, kMostGrowthOfAWindow * m_window)),
      m_payoff(m_window, SetUpTime(net)) {
  net.supervisor = this;
}

Team::~Team() {
  m_net.supervisor = nullptr;
}

void Team::RunBefore(Picoseconds limit) {
  m_limit = limit;
  m_payoff.SkipTime();
  while (m_net.calendar.NextTime() < m_limit) {
    if (MayDivide() && (std::exchange(m_wantsToDivide, false) || m_threading.always)) {
      RunDivided();
    } else {
      m_net.calendar.SetLimit(m_limit);
      RunEvents(m_net);
    }
  }
}

void Team::LowerLimit(Picoseconds limit) {
  m_limit = std::min(m_limit, limit);
  if (!m_isDivided) m_net.calendar.SetLimit(std::min(m_limit, m_net.calendar.Limit()));
}

void Team::OnPulse() {
  if (m_isDivided || !m_payoff.AfterEventsAlone(kEventsPerPulse, m_net.Now()) || !MayDivide())
    return;
  m_wantsToDivide = true;
  m_net.calendar.SetLimit(std::min(m_net.Now() + 1, m_net.calendar.Limit()));
}

std::span<const std::unique_ptr<Team::Member>> Team::Members() const {
  return std::span(m_members).first(m_division->partitions);
}

const Division& Team::ChooseDivision() {
  // It visits every flow, which must stay cheap beside their hops.
  constexpr std::uint64_t kHopsOfAFlowBetweenChoices = 64;
  m_choosesAfterHops =
      m_net.counters.hops + kHopsOfAFlowBetweenChoices * m_net.queuePairs.Capacity();
  if (!m_byRails || !SuitsTraffic(m_net, *m_byRails)) return m_byServers;
  return m_byLeaves && AllKeepToLeaves(m_net) ? *m_byLeaves : *m_byRails;
}

bool Team::DivisionCarries(const FabricFlow& flow) {
  return IsByServers() ||
         (KeepsToRails(m_net, flow) && (!IsByLeaves() || KeepsToALeaf(m_net, flow)));
}

bool Team::DivisionStillFits() {
  // Each change of the division moves all events.
  constexpr std::uint64_t kWindowsPerChoice = 64;
  // Flows that catch up start in the past, where HandOut does not see them.
  if (m_outgrowsDivision || (!IsByServers() && m_catchUps != m_net.plant.catchUps)) return false;
  if (m_windowCount % kWindowsPerChoice != 0 || m_net.counters.hops < m_choosesAfterHops)
    return true;
  return &ChooseDivision() == m_division;
}

void Team::Prepare() {
  if (std::exchange(m_reroutings, m_net.plant.reroutings) != m_net.plant.reroutings) {
    for (const auto& member : m_members) {
      if (member->ownRouting) *member->ownRouting = Routing(m_net.graph);
    }
  }
  m_catchUps = m_net.plant.catchUps;
  m_outgrowsDivision = false;
  const Division& chosen = ChooseDivision();
  const std::uint32_t most = (m_byLeaves ? *m_byLeaves : m_byServers).partitions;
  while (m_members.size() < chosen.partitions)
    m_members.push_back(
        std::make_unique<Member>(m_net, most, static_cast<PartitionId>(m_members.size())));
  if (!m_workers) {
    m_workers.emplace(m_byServers.partitions, most, [this](std::uint32_t id) { Work(id); });
    m_payoff.SkipTime();  // it has been charged in advance
  }
  if (std::exchange(m_division, &chosen) == &chosen) return;
  for (Port& port : m_net.ports) port.isCut = chosen.Cuts(m_net.graph, port.id);
  for (const auto& member : Members()) member->partition.partitionOfNode = chosen.partitionOfNode;
}

void Team::RunDivided() {
  Prepare();
  if (m_net.counters.hops >= m_separatesAfterHops) SeparateFrames();
  // Frames that are taken on one side of a reunion are returned on the other.
  for (std::size_t i = 0; i < m_division->partitions; ++i) {
    m_members[i]->net.frames.TakeFreeFrom(m_net.frames, m_division->partitions - i);
    m_members[i]->net.frameDetails.TakeFreeFrom(m_net.frameDetails, m_division->partitions - i);
  }
  m_isDivided = true;
  m_lastWindowEvents = kEventsPerPulse;
  for (Picoseconds start = NextTime(); start < m_limit && RunWindow(start); start = NextTime()) {
    m_wantsToDivide = !DivisionStillFits();
    if (m_wantsToDivide) break;
  }
  Reunite();
  m_payoff.AfterWindow(0, {});
  m_isDivided = false;
}

void Team::SeparateFrames() {
  m_separatesAfterHops = m_net.counters.hops + kHopsOfAPortBetweenSeparations * m_net.ports.size();
  std::vector<Pool<Frame>> oldPools;
  oldPools.push_back(std::exchange(m_net.frames, {}));
  for (const auto& member : m_members)
    oldPools.push_back(std::exchange(member->net.frames, Pool<Frame>::Secluded()));
  for (Port& port : m_net.ports) {
    Pool<Frame>& pool =
        m_members[m_division->partitionOfNode[m_net.graph.NodeOf(port.id)]]->net.frames;
    MoveInto(pool, port.inbound);
    MoveInto(pool, port.control);
    for (std::uint32_t priority = 0; priority < kPriorities; ++priority) {
      if ((port.waiting & MaskOf(priority)) != 0) MoveInto(pool, port.classes[priority].queue);
    }
  }
}

Picoseconds Team::NextTime() const {
  Picoseconds time = m_net.calendar.NextTime();
  for (const auto& member : Members()) time = std::min(time, member->nextTime);
  return time;
}

Picoseconds Team::HandOut(Picoseconds start) {
  Calendar& calendar = m_net.calendar;
  Picoseconds now = calendar.Now();
  std::vector<Event> kept;
  calendar.SetLimit(std::min(start + (IsByLeaves() ? m_windowByLeaves : m_window), m_limit));
  while (const std::optional<Event> event = calendar.Take()) {
    const bool isPunctual = event->kind == EventKind::Timer && m_threading.timersArePunctual;
    if (isPunctual && event->time == start) {
      now = start;
      m_net.observer.OnTimer(event->place, event->identity);
      calendar.SetLimit(std::min(calendar.Limit(), m_limit));
    } else if (event->IsTimer()) {
      kept.push_back(*event);
      if (isPunctual) calendar.SetLimit(event->time);
    } else if (event->kind == EventKind::FlowStart && !DivisionCarries(event->flow->flow)) {
      kept.push_back(*event);
      calendar.SetLimit(event->time);
      m_outgrowsDivision = true;
    } else if (event->kind == EventKind::Port) {
      const NodeId node = m_net.graph.NodeOf(event->place >> 1U);
      m_members[m_division->partitionOfNode[node]]->net.calendar.SchedulePortEvent(event->time,
                                                                                   event->place);
    } else {
      m_members[m_division->partitionOfNode[event->place]]->net.calendar.Schedule(*event);
    }
  }
  calendar.AdvanceTo(now);
  for (const Event& event : kept) calendar.Schedule(event);
  return calendar.Limit();
}

bool Team::RunWindow(Picoseconds start) {
  // Reading a thread's clock is a system call, which a short window cannot afford each time.
  constexpr std::uint64_t kWindowsPerTiming = 8;
  const bool isShared = m_threading.always || m_lastWindowEvents >= Payoff::kThinWindowEvents;
  m_windowEnd = HandOut(start);
  // The queue pairs are all the whole network's.
  if (PaysToLookAhead(m_net)) {
    for (const auto& member : Members()) member->net.calendar.StartLookingAhead();
  }
  ++m_windowCount;
  m_timesWork = m_lastWindowEvents >= kEventsPerPulse || m_windowCount % kWindowsPerTiming == 0;
  if (isShared) {
    m_workers->RunRound(m_division->partitions);
  } else {
    for (std::uint32_t id = 0; id < m_division->partitions; ++id) Work(id);
  }

  std::uint64_t events = 0;
  Payoff::Seconds work{};
  for (const auto& member : Members()) {
    events += member->events;
    work += member->work;
    m_hops.all += member->net.counters.hops;
    for (const Mail& mail : member->partition.outbox) m_hops.betweenThreads += mail.frames.size();
    m_net.counters += std::exchange(member->net.counters, {});
  }
  if (m_timesWork && events >= Payoff::kThinWindowEvents) m_timeOfAnEvent = work / events;
  m_lastWindowEvents = events;

  const auto began = std::chrono::steady_clock::now();
  CatchUp();
  if ((m_eventsSinceHeartbeat += events) >= kEventsPerHeartbeat) {
    m_eventsSinceHeartbeat = 0;
    m_net.observer.OnHeartbeat();
  }
  // The sinks' time is one thread's either way.
  m_payoff.Excuse(std::chrono::steady_clock::now() - began);
  return m_payoff.AfterWindow(events, events * m_timeOfAnEvent) || m_threading.always;
}

void Team::Work(std::uint32_t partition) {
  Member& member = *m_members[partition];
  const Payoff::Seconds began = m_timesWork ? ProcessorTimeOfThread() : Payoff::Seconds();
  const std::uint32_t eventsBefore = member.net.eventCount;
  member.partition.outbox = member.outboxes[m_windowCount % 2];
  member.partition.firstMailAt = kFabricNever;
  OpenMail(member, (m_windowCount + 1) % 2);
  member.net.calendar.SetLimit(m_windowEnd);
  RunEvents(member.net);
  member.nextTime = std::min(member.net.calendar.NextTime(), member.partition.firstMailAt);
  member.events = member.net.eventCount - eventsBefore;
  if (m_timesWork) member.work = ProcessorTimeOfThread() - began;
}

void Team::OpenMail(Member& member, std::size_t side) {
  for (const auto& sender : Members())
    mail::Open(member.net, sender->outboxes[side][member.partition.id]);
}

void Team::ScheduleNotices(const Member& member) {
  if (member.deliveredNotices == member.partition.notices.size()) return;
  Event turn = member.partition.notices[member.deliveredNotices].position;
  turn.noticesOf = member.partition.id;
  m_net.calendar.Schedule(turn);
}

void Team::DeliverNotices(PartitionId partition) {
  Member& member = *m_members[partition];
  const std::vector<HeldNotice>& notices = member.partition.notices;
  std::size_t& next = member.deliveredNotices;
  const std::uint32_t eventNumber = notices[next].eventNumber;
  FetchAhead(std::span(notices).subspan(next));
  while (next < notices.size() && notices[next].eventNumber == eventNumber)
    messages::Report(m_net, notices[next++].notice);
  ScheduleNotices(member);
}

void Team::CatchUp() {
  for (const auto& member : Members()) ScheduleNotices(*member);
  RunEvents(m_net);
  for (const auto& member : Members()) {
    m_net.calendar.AdvanceTo(std::max(m_net.Now(), member->net.Now()));
    member->partition.notices.clear();
    member->deliveredNotices = 0;
    Recycle(*member);
  }
  m_windowEnd = 0;
}

void Team::Recycle(Member& member) {
  for (QueuePair* qp : member.partition.retired) m_net.queuePairs.Return(qp);
  member.partition.retired.clear();
}

void Team::Reunite() {
  for (const auto& member : Members()) {
    OpenMail(*member, m_windowCount % 2);
    member->net.calendar.MoveEventsTo(m_net.calendar);
    member->nextTime = kFabricNever;
    Recycle(*member);
  }
  for (const auto& member : Members()) {
    m_net.frames.TakeFreeFrom(member->net.frames);
    m_net.frameDetails.TakeFreeFrom(member->net.frameDetails);
  }
}

}  // namespace ns3::fabric
