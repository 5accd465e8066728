#include "astra/backends/ns3/reuse/reuser.h"

#include <algorithm>
#include <set>
#include <utility>

#include "astra/backends/ns3/own-timers.h"
#include "astra/backends/ns3/reuse/rehearsal-batch.h"
#include "common/key-bytes.h"
#include "ns3-module/api/network.h"

namespace railyard::reuse {
namespace {

using State = Showing::State;

/// A rank leaves only when it has sent its own chunks, and has heard from the last to enter.
Picoseconds EarliestExit(const Showing& showing) {
  Picoseconds earliest = ns3::kFabricNever;
  for (const Entry& entry : showing.entries) {
    earliest = std::min(earliest, entry.time + showing.course->memo->leastSendTimes[entry.place]);
  }
  return std::max(earliest, showing.entries.back().time) + showing.site->script->leastDelay;
}

Payoff::Job BoundsOfJob(const FabricRun& run, std::uint64_t plannedBytes,
                        std::span<const std::uint32_t> nodeOfRank) {
  const ns3::fabric::Network& net = run.GetNetwork();
  const ns3::fabric::Graph& graph = GraphOf(net);
  const ns3::FabricParameters& parameters = ParametersOf(net);
  double fastestBps = 0;
  for (const std::uint32_t node : nodeOfRank) {
    double rateBps = 0;
    for (auto port = graph.FirstPort(node); port < graph.EndPort(node); ++port)
      rateBps += static_cast<double>(FactsOf(net, port).fullRateBps);
    fastestBps = std::max(fastestBps, rateBps);
  }
  const std::uint32_t burstBytes = parameters.nvlinkNative ? parameters.nvlinkBurstSize : 0;
  return {.plannedBytes = static_cast<double>(plannedBytes),
          .ranks = static_cast<double>(nodeOfRank.size()),
          .bytesOfARank = fastestBps / 8 * static_cast<double>(run.StopTime()) / kSecond,
          .frameBytes = static_cast<double>(std::max(parameters.packetPayloadSize, burstBytes))};
}

}  // namespace

Reuser::Reuser(FabricRun& run, EpisodeSource& source, std::span<const std::uint32_t> nodeOfEndpoint,
               const Options& options)
    : m_run(run),
      m_live(run.GetNetwork()),
      m_threads(options.threads),
      m_rhythms(options.rhythms),
      m_source(source),
      m_resources(GraphOf(m_live)),
      m_sites(m_live, m_resources, nodeOfEndpoint),
      m_leases(m_live, m_resources),
      m_ledger(m_live, m_resources),
      m_payoff(BoundsOfJob(run, source.PlannedBytes(), nodeOfEndpoint.first(options.ranks))),
      m_memoryBytes(options.memoryBytes),
      m_stays(options.ranks) {
  ReserveHeadroom(m_live, ns3::FabricFlow().priority);
}

void Reuser::Enter(const Episode& episode, std::uint32_t place) {
  const auto [found, isNew] =
      m_showings.try_emplace(CollectiveKey(episode.operation, episode.group));
  Showing& showing = found->second;
  if (isNew) Begin(showing, episode);
  const std::uint64_t serial = m_entries++;
  m_stays[episode.endpoints[place]].push_back({showing.Key(), &showing});
  if (showing.state == State::Performed) {
    m_source.Perform(episode, place);
    return;
  }
  const Script& script = *showing.site->script;
  showing.entries.push_back({Now(), place, m_lateAt == Now(), serial});
  const bool isComplete = showing.entries.size() == episode.ranks;
  if (script.startsWithAll) {
    if (!isComplete) return;
    // The first did nothing but wait, so it might as well have come just before the second.
    showing.entries.front() = {Now(), showing.entries.front().place, m_lateAt == Now(), serial};
    showing.entries.back().serial = m_entries++;
  }
  if (!showing.claim.IsMade() && !Claim(showing)) {
    Perform({&showing});
  } else if (isComplete) {
    OnComplete(showing);
  }
}

void Reuser::Begin(Showing& showing, const Episode& episode) {
  showing.episode = episode;
  ++m_gathering;
  ++m_record.episodes;
  m_payoff.OnBegun(episode);
  if (!m_payoff.AllowsSurvey(episode)) {
    if (m_ledger.HasClaims()) {
      Perform({&showing});
    } else {
      MarkPerformed(showing);
    }
    return;
  }
  m_sites.KeepWithin(m_memoryBytes, m_leases);
  const bool wasKnown = m_sites.Knows(episode.script);
  showing.site = &m_sites.Of(episode, m_source);
  ++showing.site->showings;
  if (!wasKnown) m_payoff.OnScriptRead(episode, *showing.site->script);
  showing.entries.reserve(episode.ranks);
}

void Reuser::Survey(Showing& showing) {
  if (!showing.site->isSurveyed) m_payoff.OnSurveyed(showing.episode, *showing.site->script);
  m_sites.Survey(*showing.site);
}

bool Reuser::Claim(Showing& showing) {
  Site& site = *showing.site;
  if (!site.script->waitsForAll || site.hasNoCourse) return false;
  if (m_rhythms == nullptr && !m_payoff.AllowsRehearsal(showing.episode)) return false;
  if (!site.lastingCourse) {
    // Resolving every flow's route is dear, and in vain if packets roam there.
    Survey(showing);
    if (!m_leases.AreFree(m_resources.NeededBy(site.lease.reach))) return false;
    m_payoff.OnRoutesResolved(showing.episode, *site.script);
  }
  std::shared_ptr<const Course> course = m_sites.CourseOf(site);
  if (!course || course->carriesState || !IsWorthRehearsing(site)) return false;
  m_payoff.OnClaimed(showing.episode, *course);
  return m_leases.AreFree(course->needs) &&
         HasFreshConnections(m_live, site.GetTraffic(), course->footprint.ports) &&
         m_ledger.Claim(showing, std::move(course));
}

/// An episode that has to catch up is simulated twice, the second time on one thread and with
/// nothing skipped. A long one is not worth that risk unless there is much to gain.
bool Reuser::IsWorthRehearsing(const Site& site) const {
  if (m_rhythms != nullptr) {
    constexpr std::uint64_t kPacketsOfALongRank = 40'000;
    return site.script->packets < kPacketsOfALongRank * site.nodes.size();
  }
  // Hashes drawn anew never come out the same again. Alone, an episode at least fits in the cache.
  constexpr std::uint64_t kManyPackets = 1'000'000;
  constexpr std::size_t kRanksThatFitInCache = 2048;
  return site.lastingCourse || site.script->packets < kManyPackets ||
         m_stays.size() > kRanksThatFitInCache;
}

void Reuser::OnComplete(Showing& showing) {
  showing.state = State::Complete;
  --m_gathering;
  m_exitsOwed += showing.episode.ranks;
  const ns3::fabric::Traffic traffic = showing.site->GetTraffic();
  TakeImprint(m_live, traffic, showing.course->footprint.ports, showing.before);
  showing.key.reserve(16 * showing.entries.size() + 6 * showing.before.ports.size());
  for (const Entry& entry : showing.entries) {
    AppendBytes(showing.key, entry.time - showing.Start(), entry.place, entry.isLate);
  }
  AppendState(showing.key, traffic, showing.before);
  if (ReplayIfKnown(showing) || ReplayIfAlike(showing)) return;
  // The later it is simulated, the less likely that is to be in vain, and the more can go with it.
  showing.earliestExit = EarliestExit(showing);
  m_unrehearsed.push_back(showing.Key());
  m_run.SetLateTimer(RehearseTimer, showing.earliestExit - 1, showing.Key());
}

bool Reuser::ReplayIfKnown(Showing& showing) {
  const auto& outcomes = showing.course->memo->outcomes;
  const auto known = outcomes.find(showing.key);
  if (known == outcomes.end()) return false;
  Replay(showing, known->second);
  return true;
}

/// Under fast-forward, entries that have never come before and may never again get no simulation
/// of their own.
bool Reuser::ReplayIfAlike(Showing& showing) {
  if (m_rhythms == nullptr) return false;
  Memo& memo = *showing.course->memo;
  const auto alike = memo.likenesses.find(showing.Earliness());
  if (alike == memo.likenesses.end() ||
      !memo.likened.insert(std::hash<std::string>()(showing.key)).second)
    return false;
  Replay(showing, alike->second);
  return true;
}

void Reuser::Replay(Showing& showing, std::shared_ptr<const Outcome> outcome) {
  if (!outcome->isReusable || !m_ledger.Apply(showing, std::move(outcome))) {
    Perform({&showing});
    return;
  }
  showing.state = State::Replayed;
  m_payoff.OnReplayed(showing.episode, *showing.outcome);
  const std::vector<Picoseconds>& exits = showing.outcome->exits;
  for (std::uint32_t place = 0; place < exits.size(); ++place) {
    m_run.SetLateTimer(showing.episode.endpoints[place], showing.Origin() + exits[place],
                       showing.Key());
  }
  m_run.SetLateTimer(CloseTimer, showing.Origin() + showing.outcome->effects.end, showing.Key());
}

void Reuser::Rehearse(Showing& urgent) {
  if (ReplayIfKnown(urgent)) return;
  if (m_rhythms == nullptr && !m_payoff.AllowsRehearsal(urgent.episode)) {
    Perform({&urgent});
    return;
  }
  std::vector<Showing*> batch{&urgent};
  std::set<std::pair<const Memo*, std::string_view>> keys{{urgent.course->memo.get(), urgent.key}};
  std::erase_if(m_unrehearsed, [&](std::uint64_t key) {
    const auto found = m_showings.find(key);
    if (found == m_showings.end() || found->second.state != State::Complete) return true;
    Showing& other = found->second;
    const bool isNearlyDue = other.earliestExit - Now() <= Now() - other.entries.back().time;
    if (m_threads > 1 && isNearlyDue && !other.course->memo->outcomes.contains(other.key) &&
        keys.emplace(other.course->memo.get(), other.key).second) {
      batch.push_back(&other);
    }
    return false;
  });

  const OrderedLog<FlowRecord>& log = m_run.FlowLog();
  const bool wantsFlows = log.Wants(LoggedUntil());
  std::vector<Outcome> outcomes = RehearseAll(batch, {.live = m_live,
                                                      .source = m_source,
                                                      .rhythms = m_rhythms,
                                                      .threads = m_threads,
                                                      .flowsWanted = wantsFlows ? log.Wanted() : 0,
                                                      .mayGoOn = [this] { return m_run.MayGoOn(); },
                                                      .needsReplay = m_rhythms == nullptr,
                                                      .bytesDelivered = &m_bytesRehearsing});
  m_bytesRehearsing = 0;
  if (!m_run.MayGoOn()) return;
  std::vector<std::shared_ptr<const Outcome>> shared;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    m_hopsRehearsed += outcomes[i].hopsSimulated;
    m_payoff.OnRehearsed(batch[i]->episode, *batch[i]->course, outcomes[i]);
    shared.push_back(std::make_shared<const Outcome>(std::move(outcomes[i])));
    m_sites.Remember(*batch[i]->course->memo, batch[i]->key, shared.back());
    if (m_rhythms != nullptr && shared.back()->isReusable)
      batch[i]->course->memo->likenesses.try_emplace(batch[i]->Earliness(), shared.back());
  }
  m_record.rehearsed += batch.size();
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (batch[i]->state == State::Complete) Replay(*batch[i], shared[i]);
  }
}

/// A replayed episode holds only if its switches stay untroubled, so what shares them must be
/// known.
void Reuser::ResolveNeighbours(Showing& showing) {
  const std::uint64_t key = showing.Key();
  while (m_showings.contains(key) && showing.state == State::Replayed && !m_run.WasInterrupted()) {
    Showing* const neighbour = m_ledger.FindUnknownNeighbour(showing);
    if (neighbour == nullptr) return;
    if (neighbour->state == State::Complete) {
      Rehearse(*neighbour);
    } else {
      Perform({neighbour});
    }
  }
}

void Reuser::OnFinished(std::uint32_t rank, std::uint64_t key) {
  Stay* const stay = FindStay(rank, key);
  if (stay == nullptr) return;  // it left while the episode was replayed
  ++m_exitsOwed;
  m_run.SetLateTimer(rank, Now(), key);
}

bool Reuser::OnLateTimer(std::uint32_t rank, std::uint64_t key, bool jobIsIdle) {
  m_lateAt = Now();
  if (rank < RehearseTimer) return Leave(rank, key);
  if (rank == StallTimer) {
    // Ranks wait for others that will never come. What they can send meanwhile must be sent.
    if (jobIsIdle && m_exitsOwed == 0) PerformAll();
    return false;
  }
  auto found = m_showings.find(key);
  if (found == m_showings.end()) return false;
  if (rank == RehearseTimer) {
    if (found->second.state == State::Complete) Rehearse(found->second);
  } else if (found->second.state == State::Ending) {
    Forget(found->second);
  } else if (found->second.state == State::Replayed) {
    if (m_ledger.FindUnknownNeighbour(found->second) != nullptr) {
      ResolveNeighbours(found->second);
      found = m_showings.find(key);
    }
    if (found != m_showings.end() && found->second.state == State::Replayed) Close(found->second);
  }
  return false;
}

Reuser::Stay* Reuser::FindStay(std::uint32_t rank, std::uint64_t key) {
  std::vector<Stay>& stays = m_stays[rank];
  const auto stay =
      std::find_if(stays.begin(), stays.end(), [&](const Stay& each) { return each.key == key; });
  return stay == stays.end() ? nullptr : &*stay;
}

bool Reuser::Leave(std::uint32_t rank, std::uint64_t key) {
  Stay* const stay = FindStay(rank, key);
  Showing& showing = *stay->showing;
  if (showing.state == State::Replayed && m_ledger.FindUnknownNeighbour(showing) != nullptr) {
    ResolveNeighbours(showing);
    // If it has been given its packets, they have set a new timer.
    if (showing.state == State::Performed) return false;
  }
  if (showing.state == State::Replayed && m_rhythms != nullptr) Settle(showing);
  *stay = m_stays[rank].back();
  m_stays[rank].pop_back();
  --m_exitsOwed;
  if (++showing.ranksLeft == showing.episode.ranks && showing.state == State::Performed)
    Close(showing);
  return true;
}

void Reuser::Close(Showing& showing) {
  if (showing.state == State::Performed) {
    Leases::Leave(*showing.lease);
  } else {
    Settle(showing);
  }
  Forget(showing);
}

void Reuser::Forget(const Showing& showing) {
  if (showing.site != nullptr) --showing.site->showings;
  m_showings.erase(showing.Key());
}

void Reuser::Settle(Showing& showing) {
  showing.state = State::Ending;
  ++m_record.replayed;
  m_run.NoteCompletion(showing.Origin() + showing.outcome->lastCompletion);
  const Site& site = *showing.site;
  for (std::size_t place = 0; place < site.nodes.size(); ++place)
    m_run.CountPayload(site.nodes[place], site.script->payloads[place]);
  m_ledger.Close(showing, m_run.FlowLog());
  m_run.ReleaseLogs();
}

void Reuser::OnJobIsIdle() {
  if (m_exitsOwed == 0 && m_gathering > 0) m_run.SetLateTimer(StallTimer, Now(), 0);
}

void Reuser::Perform(std::vector<Showing*> showings) {
  std::vector<Showing*> performed;
  std::set<Resource> searched;
  while (!showings.empty()) {
    Showing& showing = *showings.back();
    showings.pop_back();
    if (showing.state == State::Performed || showing.state == State::Ending) continue;
    MarkPerformed(showing);
    performed.push_back(&showing);
    for (const Resource resource : showing.lease->resources) {
      if (m_ledger.IsClaimed(resource) && searched.insert(resource).second)
        m_ledger.AddClaimants(resource, showings);
    }
  }
  std::sort(performed.begin(), performed.end(),
            [](const Showing* a, const Showing* b) { return a->serial > b->serial; });
  CancelTimers(performed);
  for (Showing* showing : performed) m_ledger.Retract(*showing);
  CatchUp(performed);
  for (Showing* showing : performed) {
    if (showing->ranksLeft == showing->episode.ranks) Close(*showing);
  }
}

void Reuser::MarkPerformed(Showing& showing) {
  if (showing.state == State::Gathering) {
    --m_gathering;
  } else {
    m_exitsOwed -= showing.episode.ranks - showing.ranksLeft;
  }
  if (showing.state == State::Replayed) ++m_record.rebuilt;
  if (showing.claim.IsMade()) m_payoff.OnRetracted(showing.episode, showing.outcome.get());
  showing.state = State::Performed;
  if (showing.site != nullptr) Survey(showing);
  showing.lease = showing.site == nullptr ? &m_leases.Anywhere() : &showing.site->lease;
  m_leases.Take(*showing.lease);
}

/// Left in the calendar, they would pass for activity of the fabric.
void Reuser::CancelTimers(std::span<Showing* const> showings) {
  std::set<std::uint64_t> keys;
  for (const Showing* showing : showings) {
    if (showing->earliestExit != 0 || showing->outcome) keys.insert(showing->Key());
  }
  if (keys.empty()) return;
  ns3::fabric::CancelTimers(m_live, [&](const ns3::fabric::Timer& timer) {
    return timer.isLate && timer.node != StallTimer && keys.contains(timer.tag);
  });
}

void Reuser::PerformAll() {
  std::vector<Showing*> showings;
  for (auto& [key, showing] : m_showings) showings.push_back(&showing);
  Perform(std::move(showings));
}

void Reuser::CatchUp(std::span<Showing* const> showings) {
  std::vector<std::pair<Entry, const Episode*>> entries;
  for (const Showing* showing : showings) {
    for (const Entry& entry : showing->entries) entries.emplace_back(entry, &showing->episode);
  }
  std::sort(entries.begin(), entries.end(),
            [](const auto& a, const auto& b) { return a.first.serial < b.first.serial; });
  std::vector<FabricRun::PastAction> actions;
  actions.reserve(entries.size());
  for (const auto& entry : entries) {
    actions.push_back({entry.first.time, entry.first.isLate,
                       [this, &entry] { m_source.Perform(*entry.second, entry.first.place); }});
  }
  m_run.CatchUp(actions, m_lateAt == Now());
}

void Reuser::BeforeLinksChange() {
  if (std::exchange(m_entriesAtChange, m_entries) == m_entries) return;  // nothing is new
  PerformAll();
  m_sites.ForgetRoutes(m_leases);
  for (auto& [key, showing] : m_showings) showing.lease = &m_leases.Anywhere();
}

void Reuser::Conclude(RunEnd end) {
  if (end != RunEnd::Interrupted) {
    PerformAll();
    return;
  }
  // Simulating them now would keep the user waiting, so they count as not yet begun.
  std::vector<Showing*> showings;
  for (auto& [key, showing] : m_showings) showings.push_back(&showing);
  std::sort(showings.begin(), showings.end(),
            [](const Showing* a, const Showing* b) { return a->serial > b->serial; });
  for (Showing* showing : showings) m_ledger.Retract(*showing);
}

Picoseconds Reuser::LoggedUntil() const {
  Picoseconds time = Now();
  for (const auto& [key, showing] : m_showings) {
    if (showing.claim.IsMade()) time = std::min(time, showing.Start());
  }
  return time;
}

void Reuser::AddTo(NetworkRecord& record) const {
  const ns3::FabricCounters& replayed = m_ledger.Replayed();
  record.bytesSent += replayed.bytesSent;
  record.bytesDelivered += replayed.bytesDelivered;
  record.hopsRepresented += replayed.hops;
  record.hopsSimulated += m_hopsRehearsed;
  record.reuse = m_record;
}

}  // namespace railyard::reuse
