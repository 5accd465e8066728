#include "astra/backends/ns3/fast-forward/skipper.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "astra/backends/ns3/fast-forward/trust.h"
#include "astra/backends/ns3/own-timers.h"

namespace railyard::fast_forward {
namespace {

/// The tags of the timers are the two scales and these.
constexpr std::uint64_t kThawTag = 2;
constexpr std::uint64_t kStrobeTag = 3;
/// In a crowd, the share of its life for which a collective near its end may have to wait out a
/// skip.
constexpr double kSlackInACrowd = 0.015;
/// With fewer, paces that disagree are more likely changing than wandering.
constexpr std::uint64_t kFlowsThatEvenOut = 128;
constexpr double kGrowthOfWindows = 1.5;

Picoseconds Scaled(Picoseconds time, double factor) {
  return std::llround(static_cast<double>(time) * factor);
}

}  // namespace

Skipper::Skipper(ns3::fabric::Network& net, TransferSlots& slots, ChunkPort& port)
    : m_net(net),
      m_slots(slots),
      m_port(port),
      m_shortestWindow(std::max(2 * FactsOf(net).largest.rtt, 4 * kMicrosecond)),
      m_strobe(net) {}

void Skipper::OnEntered(std::uint64_t collective, const Rhythm& rhythm) {
  Disturb(Chunks);
  if (rhythm.chunks == 0 || m_collectives.contains(collective)) return;
  const std::size_t lanes = rhythm.lanes.size();
  m_collectives[collective] = {&rhythm, std::vector<Mark>(lanes), std::vector<std::uint32_t>(lanes),
                               rhythm.chunks, std::vector<double>(rhythm.teams.size())};
}

bool Skipper::OnPosted(const Transfer& transfer, Picoseconds delay) {
  if (m_leap != nullptr) {
    m_leap->OnPosted(transfer, delay);
    return false;
  }
  CountFlow(true);
  m_strobe.OnFlowPosted(transfer.chunk.bytes, transfer.chunk.connection != 0);
  const auto found = m_collectives.find(CollectiveKey(transfer.operation, transfer.group));
  if (found == m_collectives.end()) {
    Disturb(Chunks);
  } else {
    ++found->second.inFlight[found->second.rhythm->LaneOf(transfer.chunk)];
  }
  return true;
}

void Skipper::OnEnded(const Transfer* transfer) {
  CountFlow(false);
  m_strobe.OnFlowEnded();
  if (transfer == nullptr) return;
  const auto found = m_collectives.find(CollectiveKey(transfer->operation, transfer->group));
  if (found == m_collectives.end()) return;
  Progress& progress = found->second;
  const std::uint32_t lane = progress.rhythm->LaneOf(transfer->chunk);
  --progress.inFlight[lane];
  progress.delivered[lane] = {progress.delivered[lane].count + 1, TimeOf(m_net)};
  if (--progress.chunksLeft > 0) return;
  m_collectives.erase(found);
  if (m_collectives.size() < kCrowd) Disturb(Chunks);
}

void Skipper::OnOtherFlow(bool starts) {
  CountFlow(starts);
  m_strobe.Reset();
  Disturb(Chunks);
}

void Skipper::CountFlow(bool starts) {
  Disturb(Bytes);
  m_flows = starts ? m_flows + 1 : m_flows - 1;
  if (starts && !m_freeze) StartWatching();
}

void Skipper::StartWatching() {
  for (const Scale scale : {Bytes, Chunks}) {
    Watch& watch = m_watches[scale];
    if (watch.dueAt != ns3::kFabricNever) continue;
    watch.interval = m_shortestWindow;
    Arm(scale);
  }
  if (m_flows >= kFlowsThatEvenOut && m_strobeDueAt == ns3::kFabricNever)
    ArmStrobe(m_strobe.TimeToSettle(), false);
}

void Skipper::Disturb(Scale scale) {
  m_watches[Bytes].isDisturbed = m_watches[scale].isDisturbed = true;
  // By a timer, since a plan may be in the middle of posting.
  if (m_freeze && std::exchange(m_skip->until, TimeOf(m_net)) != TimeOf(m_net))
    SetTimer(TimeOf(m_net), kThawTag);
}

void Skipper::Interrupt() {
  m_watches[Bytes].isDisturbed = m_watches[Chunks].isDisturbed = true;
  if (m_freeze) Thaw();
  m_strobe.Reset();
  if (m_flows > 0) StartWatching();  // flows that had stalled may go on
}

void Skipper::SetTimer(Picoseconds time, std::uint64_t tag) {
  ScheduleTimer(m_net, time, {SkipTimer, tag});
}

void Skipper::Arm(Scale scale) {
  Watch& watch = m_watches[scale];
  watch.dueAt = TimeOf(m_net) + watch.interval;
  SetTimer(watch.dueAt, scale);
}

void Skipper::OnTimer(std::uint64_t tag) {
  if (tag == kThawTag) {
    if (m_freeze && m_skip->until == TimeOf(m_net)) Thaw();
    return;
  }
  if (tag == kStrobeTag) {
    if (m_strobeDueAt == TimeOf(m_net)) OnStrobeTimer();
    return;
  }
  Watch& watch = m_watches[tag];
  if (watch.dueAt != TimeOf(m_net)) return;
  watch.dueAt = ns3::kFabricNever;
  if (!m_freeze) Look(static_cast<Scale>(tag));
}

void Skipper::Look(Scale scale) {
  Watch& watch = m_watches[scale];
  const std::uint64_t hops =
      CountersOf(m_net).hops - std::exchange(watch.hops, CountersOf(m_net).hops);
  if (m_flows == 0 || (hops == 0 && !HasTraffic(m_net)) ||
      (scale == Chunks && m_collectives.empty()))
    return;
  if (std::exchange(watch.isDisturbed, false)) {
    watch.readings.clear();
    watch.skips = 0;
    watch.interval = m_collectives.size() < kCrowd || scale == Bytes
                         ? m_shortestWindow
                         : std::max(m_shortestWindow, watch.interval / 2);
    Arm(scale);
    return;
  }
  TakeReading(scale, hops);
  if (m_skip) {
    if (m_skip->wanders) {
      // Longer windows would gain nothing.
      watch.interval = Scaled(watch.interval, 1 / kGrowthOfWindows);
    } else {
      ++watch.skips;
    }
    m_strobe.Reset();
    BeginSkip();
    return;
  }
  if (watch.readings.size() != 1)
    watch.interval = std::min(Scaled(watch.interval, kGrowthOfWindows), kSecond);
  Arm(scale);
}

void Skipper::TakeReading(Scale scale, std::uint64_t hopsSinceLast) {
  Watch& watch = m_watches[scale];
  // A reading visits every port, which must stay cheap beside the hops.
  std::optional<FlowReadings> flows;
  if (4 * hopsSinceLast >= GraphOf(m_net).PortCount())
    flows = ReadFlows(m_net, scale == Chunks ? std::optional(kFlowPlayerTag) : std::nullopt);
  if (!flows) {
    watch.readings.clear();
    return;
  }
  Reading now{TimeOf(m_net), std::move(*flows), scale == Chunks ? m_collectives : Progresses(),
              ns3::fabric::Tally(m_net)};
  for (const auto& timer : PendingControlTimers(m_net, now.time - watch.interval))
    now.longestWait = std::max(now.longestWait, timer.dueAt - now.time);
  if (watch.readings.size() == 2) {
    m_skip = Plan(scale, now);
    watch.readings.pop_front();
  }
  watch.readings.push_back(std::move(now));
}

std::optional<Skipper::Skip> Skipper::Plan(Scale scale, const Reading& now) const {
  const Reading& first = m_watches[scale].readings[0];
  const Reading& second = m_watches[scale].readings[1];
  Skip skip{.scale = scale, .holdsMarkedSince = first.time, .flows = now.flows};
  if (!AddPaces(first.flows, second.flows, now.flows, skip.paces) ||
      !AddPaces({&first.collectives, &second.collectives, &now.collectives},
                {first.time, second.time, now.time}, skip.paces, skip.teams) ||
      skip.paces.empty()) {
    return std::nullopt;
  }
  const std::vector<ns3::fabric::ControlTimer> timers = PendingControlTimers(m_net, first.time);
  const Picoseconds window = std::min(second.time - first.time, now.time - second.time);
  const Evidence evidence{
      skip.paces,
      now.time,
      now.time - first.time,
      m_watches[scale].skips,
      timers,
      std::max({first.longestWait, second.longestWait, now.longestWait}) <= window};
  double time = TimeOfSettledPaces(evidence);
  skip.wanders = time == 0 && skip.flows.empty() && m_flows >= kFlowsThatEvenOut;
  skip.holdsAll = skip.wanders;
  if (skip.wanders) time = TimeOfWanderingPaces(evidence);
  time = std::min(time, static_cast<double>(kClockRange) / 4);
  const double slack = m_collectives.size() < kCrowd ? 0 : kSlackInACrowd;
  for (const Pace& pace : skip.paces)
    time = std::min(time, (pace.unitsLeft + slack * pace.unitsInAll) / pace.overall);
  if (!skip.teams.empty()) {
    // The team with the longest rounds would lose the most by their being rounded.
    const auto teams = std::span(skip.paces).last(skip.teams.size());
    const double slowest =
        std::min_element(teams.begin(), teams.end(), [](const Pace& a, const Pace& b) {
          return a.overall < b.overall;
        })->overall;
    time = std::floor(time * slowest + 1e-6) / slowest;
  }
  if (time < static_cast<double>(now.time - second.time) / 2) return std::nullopt;
  skip.until = now.time + std::llround(time);
  skip.growth = first.tally.GrowthUntilNow(m_net);
  if (skip.growth.UnderstatesLoss()) return std::nullopt;
  return skip;
}

void Skipper::ArmStrobe(Picoseconds delay, bool isMeasuring) {
  m_strobeIsMeasuring = isMeasuring;
  m_strobeDueAt = TimeOf(m_net) + delay;
  SetTimer(m_strobeDueAt, kStrobeTag);
}

void Skipper::OnStrobeTimer() {
  m_strobeDueAt = ns3::kFabricNever;
  if (m_flows < kFlowsThatEvenOut || !HasTraffic(m_net)) {
    m_strobe.Reset();
  } else if (!m_strobeIsMeasuring) {
    m_strobe.BeginMeasuring();
    ArmStrobe(m_strobe.TimeToMeasure(), true);
  } else if (std::optional<Strobe::Gap> gap = m_strobe.EndMeasuring()) {
    m_skip = {.until = TimeOf(m_net) + gap->length,
              .lead = gap->lead,
              .holdsMarkedSince = ns3::kFabricNever,
              .holdsAll = gap->holdsControls,
              .flows = std::move(gap->flows),
              .paces = std::move(gap->paces),
              .growth = std::move(gap->growth)};
    m_watches[Bytes].isDisturbed = m_watches[Chunks].isDisturbed = true;
    BeginSkip();
  } else {
    ArmStrobe(m_strobe.TimeToSettle(), false);
  }
}

void Skipper::BeginSkip() {
  m_strobeDueAt = ns3::kFabricNever;
  m_freeze.emplace(m_net);
  SetTimer(m_skip->until, kThawTag);
}

void Skipper::Thaw() {
  const Skip skip = std::move(*m_skip);
  const Picoseconds time = TimeOf(m_net) - m_freeze->Since();
  m_freeze->Thaw(skip.holdsMarkedSince, skip.holdsAll);
  m_freeze.reset();
  m_skip.reset();
  m_hopsSkipped += skip.growth.Extend(m_net, time);
  SkipFlows(m_net, skip.flows, skip.paces, time, std::min(skip.lead, time));
  if (skip.lead > 0) ArmStrobe(m_strobe.TimeToSettle(), false);
  m_watches[Bytes].readings.clear();
  if (skip.scale == Chunks) {
    LeapCollectives(skip, time);
    m_watches[Chunks].readings.clear();
    m_watches[Bytes].isDisturbed = true;
  } else if (m_flows > m_slots.Count()) {
    m_watches[Chunks].isDisturbed = true;  // its readings of the other flows are out of date
  }
  for (const Scale scale : {Bytes, Chunks}) {
    if (m_watches[scale].dueAt != ns3::kFabricNever) continue;
    m_watches[scale].dueAt = TimeOf(m_net) + 1;
    SetTimer(TimeOf(m_net) + 1, scale);
  }
}

void Skipper::LeapCollectives(const Skip& skip, Picoseconds time) {
  std::map<std::uint64_t, std::vector<std::uint64_t>> slotsOfCollective;
  for (const std::uint64_t slot : m_slots.OldestFirst()) {
    const TransferSlots::Slot& held = m_slots.At(slot);
    if (!held.isOrphan)
      slotsOfCollective[CollectiveKey(held.transfer.operation, held.transfer.group)].push_back(
          slot);
  }
  for (std::size_t next = 0; next < skip.teams.size();) {
    const std::uint64_t collective = skip.teams[next].collective;
    Progress& progress = m_collectives.at(collective);
    Leap leap(progress, m_slots, slotsOfCollective[collective]);
    for (; next < skip.teams.size() && skip.teams[next].collective == collective; ++next) {
      const Pace& pace = skip.paces[skip.flows.size() + next];
      double& owed = progress.roundsOwed[skip.teams[next].team];
      owed += pace.overall * static_cast<double>(time);
      const double rounds = std::clamp(std::round(owed), 0.0, pace.unitsLeft);
      owed -= rounds;
      leap.Add(skip.teams[next].team, static_cast<std::uint64_t>(rounds));
    }
    m_leap = &leap;
    leap.Run(m_port);
    m_leap = nullptr;
    for (Mark& mark : progress.delivered) mark.time += time;
    const auto bytes = static_cast<std::uint64_t>(leap.Land(m_port));
    CountSkippedBytes(m_net, bytes);
  }
}

}  // namespace railyard::fast_forward
