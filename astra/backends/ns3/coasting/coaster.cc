#include "astra/backends/ns3/coasting/coaster.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "astra/backends/ns3/own-timers.h"
#include "common/activity.h"
#include "ns3-module/api/network.h"

namespace railyard::coasting {
namespace {

/// Less than this is the rounding of a timer.
constexpr double kNoWork = 0.5;

}  // namespace

Coaster::Coaster(FabricRun& run, EpisodeSource& source, Setting setting)
    : m_run(run),
      m_live(run.GetNetwork()),
      m_source(source),
      m_setting(std::move(setting)),
      m_resources(GraphOf(m_live)),
      m_cache(m_live, m_resources, m_setting.nodeOfEndpoint),
      m_stage{m_live, m_cache.GetResolver(), source, m_setting.rhythms, m_setting.log},
      m_repertoires(m_stage, m_setting.threads),
      m_wake(m_live),
      m_shares(GraphOf(m_live).PortCount(), std::bind_front(&Wake::LogContention, &m_wake)),
      m_calibrator(m_stage, m_shares, m_wake) {
  ReserveHeadroom(m_live, ns3::FabricFlow().priority);
}

std::string Coaster::Prepare(std::span<const Episode> episodes) {
  if (m_run.HasFaults()) return "faults change the fabric during the run";
  if (!FactsOf(m_live).routesByHash) return "the load balancer is not ECMP";
  if (std::string obstacle = Admit(episodes); !obstacle.empty()) return obstacle;
  return m_repertoires.Prepare() ? "" : "a collective does not finish even alone";
}

std::string Coaster::Admit(std::span<const Episode> episodes) {
  Activity finding("finding the routes");
  std::size_t begun = 0;
  for (const Episode& episode : episodes) {
    finding.SetDone(begun++, episodes.size());
    if (!m_source.MayGoOn()) return "the run was interrupted";
    reuse::PlacedPlan& placed = m_cache.Of(episode, m_source);
    if (episode.ranks == 1 && placed.planTraffic->lanes.empty()) continue;
    if (std::ranges::any_of(placed.planTraffic->lanes,
                            [](const auto& lane) { return lane.connection == 0; }))
      return "each chunk draws a path of its own, as under --model simai";
    if (!placed.planTraffic->waitsForAll)
      return "a rank can leave a collective before the last has entered, as in a broadcast";
    if (!m_cache.RoutesOf(placed)) {
      return FactsOf(m_live).needs.everyAck && !FactsOf(m_live).needs.isRepeatable
                 ? "the congestion control keeps state outside its flows, as HPCC does unless "
                   "INT_MULTI is 0"
                 : "a path loses packets or needs a GPU to relay";
    }
    m_repertoires.Admit({.episode = episode, .placed = &placed, .resolved = placed.lastingRoutes});
  }
  return "";
}

void Coaster::Enter(const Episode& episode, std::uint32_t place) {
  if (episode.ranks == 1) return m_source.Execute(episode, place);
  Coast& coast = m_coasts[CollectiveKey(episode.operation, episode.group)];
  reuse::InstanceState& instance = coast.instance;
  if (instance.entries.empty()) {
    instance.episode = episode;
    instance.entries.reserve(episode.ranks);
  }
  instance.entries.push_back({Now(), place});
  if (instance.entries.size() < episode.ranks) return;
  instance.placed = &m_cache.Of(episode, m_source);
  instance.resolved = instance.placed->lastingRoutes;
  if (instance.placed->planTraffic->startsWithAll) instance.entries.front().time = Now();
  std::deque<Coast*>& queue = m_queues[instance.placed];
  queue.push_back(&coast);
  if (queue.size() == 1) Start(coast);
}

void Coaster::Start(Coast& coast) {
  const reuse::InstanceState& instance = coast.instance;
  const Repertoires::Part& part = m_repertoires.PartOf(*instance.placed);
  coast.repertoire = part.repertoire;
  coast.solo = &m_repertoires.SoloFor(instance, *part.repertoire);
  coast.ports = part.ports;
  coast.demands = part.repertoire->demands;
  coast.start = Now();
  ++m_started;
  m_wake.LogSolo(coast);
  OnPacesChanged(m_shares.Add(coast, Now()));
  SetTimer(coast);
}

void Coaster::OnPacesChanged(std::span<Sharer* const> sharers) {
  for (Sharer* sharer : sharers) {
    auto& coast = static_cast<Coast&>(*sharer);
    if (coast.isExposed && coast.WorkUntilExit() > static_cast<double>(m_stage.Horizon()) &&
        std::abs(SeverityOf(coast.fairPace) - coast.severity) > 1)
      coast.gain.reset();
    SetTimer(coast);
  }
}

/// One that has slowed down keeps its timer, and sets another when that proves early.
void Coaster::SetTimer(Coast& coast) {
  double wait = coast.WorkUntilExit() / coast.Speed();
  if (coast.isExposed && !coast.gain)
    wait = std::min(wait, static_cast<double>(m_stage.Horizon()) - coast.unpriced.time);
  const Picoseconds time =
      Now() + std::llround(std::clamp(std::ceil(wait), 0.0, static_cast<double>(kClockRange)));
  if (time >= coast.timerAt) return;
  coast.timerAt = time;
  m_lastTimerAt = std::max(m_lastTimerAt, time);
  m_run.GetFabric().SetTimer(CoastTimer, ns3::Time(time - Now()), coast.instance.Key());
}

void Coaster::OnTimer(std::uint64_t key) {
  const auto found = m_coasts.find(key);
  if (found == m_coasts.end() || found->second.timerAt != Now()) return;
  Coast& coast = found->second;
  coast.timerAt = ns3::kFabricNever;
  coast.MeterUntil(Now());
  if (coast.unpriced.time >= static_cast<double>(m_stage.Horizon()) ||
      (coast.unpriced.time > 0 && coast.WorkUntilExit() < kNoWork))
    m_calibrator.Price(coast);
  while (coast.WorkUntilExit() < kNoWork) {
    m_setting.finish(coast.instance.episode.endpoints[coast.solo->exits[coast.exits].place], key);
    if (++coast.exits == coast.solo->exits.size()) return Close(coast);
  }
  SetTimer(coast);
}

void Coaster::Close(Coast& coast) {
  OnPacesChanged(m_shares.Remove(coast, Now()));
  m_wake.AddSolo(coast);
  m_run.NoteCompletion(Now());
  const reuse::PlacedPlan& placed = *coast.instance.placed;
  for (std::size_t place = 0; place < placed.nodes.size(); ++place)
    m_run.CountPayload(placed.nodes[place], placed.planTraffic->payloads[place]);
  m_coasts.erase(coast.instance.Key());
  std::deque<Coast*>& queue = m_queues.at(&placed);
  queue.pop_front();
  if (queue.empty()) {
    m_queues.erase(&placed);
    return;
  }
  // Its early ranks have had no use of the connections.
  for (reuse::Entry& entry : queue.front()->instance.entries) entry.time = Now();
  Start(*queue.front());
}

void Coaster::OnJobIsIdle() {
  if (!m_queues.empty()) return;
  // Timers that were overtaken would pass for activity of the fabric.
  if (std::exchange(m_lastTimerAt, 0) > Now())
    CancelTimers(m_live, [](const auto& timer) { return timer.node == CoastTimer; });
  PerformGathering();
}

void Coaster::PerformGathering() {
  std::map<std::uint64_t, reuse::InstanceState> gathering;
  for (const auto& [key, coast] : m_coasts) {
    if (coast.instance.placed == nullptr) gathering[key] = coast.instance;
  }
  for (const auto& [key, instance] : gathering) {
    m_coasts.erase(key);
    for (const reuse::Entry& entry : instance.entries)
      m_source.Execute(instance.episode, entry.place);
  }
}

void Coaster::AddTo(NetworkRecord& record) const {
  m_wake.AddTo(record);
  record.hopsSimulated += m_repertoires.HopsSimulated() + m_calibrator.HopsSimulated();
  record.reuse = {.episodes = m_started,
                  .replayed = m_started - m_queues.size(),
                  .rehearsed = m_repertoires.Count(),
                  .trials = m_calibrator.Trials()};
  record.hasCoasted = true;
}

}  // namespace railyard::coasting
