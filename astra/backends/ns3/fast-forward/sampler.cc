#include "astra/backends/ns3/fast-forward/sampler.h"

#include <algorithm>
#include <utility>

#include "astra/backends/ns3/own-timers.h"

namespace railyard::fast_forward {
namespace {

/// A period with more entries than this is too long to come again, or to keep.
constexpr std::size_t kMostEntries = 1U << 18U;
constexpr std::size_t kMostCastsOfAScript = 16;

}  // namespace

Sampler::Sampler(FabricRun& run, Job job) : m_run(run), m_job(std::move(job)) {}

void Sampler::Enter(const Episode& episode, std::uint32_t place) {
  if (m_unfinished == 0) Begin(episode);
  Present& present = Admit(episode);
  present.hasEntered[place] = true;
  const Recording::Moment entry{m_run.Now() - m_start, present.visit, place};
  if (m_recording.Entries().size() > kMostEntries && !IsReplaying()) m_tally.reset();
  if (m_tally) m_recording.AddEntry(entry, episode.ranks);
  if (!IsReplaying()) {
    m_job.perform(episode, place);
    return;
  }
  std::erase_if(m_candidates,
                [&](const Candidate& candidate) { return !candidate.recording->Expects(entry); });
  m_hasStrayed = m_candidates.empty();
  const Candidate* const leader = m_hasStrayed ? nullptr : &m_candidates.front();
  SetTimer(leader == nullptr ? 0 : m_start + leader->recording->Exits()[leader->nextExit].time);
}

void Sampler::Begin(const Episode& episode) {
  m_start = m_run.Now();
  m_firstSignature = episode.signature;
  m_recording = {};
  m_tally.emplace(m_run.ActiveNetwork());
  m_bytesBefore = CountersOf(m_run.ActiveNetwork()).bytesDelivered;
  for (auto& [cast, samples] : m_samples[episode.signature]) {
    if (samples.AreSettled()) m_candidates.push_back({&samples.Next()});
  }
}

Sampler::Present& Sampler::Admit(const Episode& episode) {
  const std::uint64_t key = CollectiveKey(episode.operation, episode.group);
  const auto [entry, isNew] = m_present.try_emplace(key);
  if (!isNew) return entry->second;
  VisitId visit{episode.signature, episode.group, 0};
  const auto later = m_keys.upper_bound({episode.signature, episode.group, ~0U});
  if (later != m_keys.begin()) {
    const auto [signature, group, count] = std::prev(later)->first;
    if (signature == episode.signature && group == episode.group) std::get<2>(visit) = count + 1;
  }
  if (m_tally) m_keys[visit] = key;
  ++m_unfinished;
  return entry->second = {episode, visit, std::vector<bool>(episode.ranks),
                          std::vector<bool>(episode.ranks), episode.ranks};
}

bool Sampler::OnFinished(std::uint64_t collective, std::uint32_t place) {
  Present& present = m_present.at(collective);
  const bool isNews = !present.wasReplayed[place];
  if (m_tally) m_recording.AddExit({m_run.Now() - m_start, present.visit, place});
  if (--present.unfinished > 0) return isNews;
  if (!m_tally) m_present.erase(collective);
  if (--m_unfinished > 0) return isNews;
  std::map<std::uint64_t, Samples>& casts = m_samples[m_firstSignature];
  if (m_tally && m_run.Now() > m_start &&
      (casts.size() < kMostCastsOfAScript || casts.contains(m_recording.Cast()))) {
    const ns3::fabric::Network& net = m_run.ActiveNetwork();
    m_recording.Finish(m_tally->GrowthUntilNow(net),
                       CountersOf(net).bytesDelivered - m_bytesBefore);
    const std::uint64_t cast = m_recording.Cast();
    casts[cast].Add(std::move(m_recording));
  }
  End();
  return isNews;
}

void Sampler::SetTimer(Picoseconds time) {
  ns3::fabric::Network& net = m_run.GetNetwork();
  time = std::max(time, TimeOf(net));
  if (std::exchange(m_timerAt, time) != time) ScheduleTimer(net, time, {SampleTimer});
}

const Sampler::Present* Sampler::Find(const VisitId& visit) const {
  const auto key = m_keys.find(visit);
  return key == m_keys.end() ? nullptr : &m_present.at(key->second);
}

bool Sampler::HasKeptTo(Candidate& candidate, const Recording::Moment& exit) const {
  const auto hasCome = [&](const Recording::Moment& entry) {
    const Present* const present = Find(entry.visit);
    return present != nullptr && present->hasEntered[entry.place];
  };
  const std::vector<Recording::Moment>& entries = candidate.recording->Entries();
  for (std::size_t& next = candidate.checkedEntries; next < entries.size(); ++next) {
    if (hasCome(entries[next])) continue;
    if (entries[next].time + candidate.recording->Leeway(entries[next].visit) < exit.time)
      return false;
    break;
  }
  return hasCome(exit);
}

void Sampler::OnTimer() {
  if (m_timerAt != m_run.Now()) return;
  m_timerAt = ns3::kFabricNever;
  while (!m_candidates.empty()) {
    Candidate& leader = m_candidates.front();
    const Recording& recording = *leader.recording;
    const Recording::Moment& exit = recording.Exits()[leader.nextExit];
    if (m_start + exit.time > m_run.Now()) return SetTimer(m_start + exit.time);
    if (!HasKeptTo(leader, exit)) {
      m_candidates.erase(m_candidates.begin());
      m_hasStrayed = m_candidates.empty();
      continue;
    }
    const std::uint64_t key = m_keys.at(exit.visit);
    Present& present = m_present.at(key);
    if (!present.wasReplayed[exit.place]) m_job.finish(present.episode.endpoints[exit.place], key);
    present.wasReplayed[exit.place] = true;
    if (++leader.nextExit < recording.Exits().size()) continue;
    ns3::fabric::Network& net = m_run.GetNetwork();
    m_hopsSkipped += recording.Growth().Extend(net, recording.Length());
    CountSkippedBytes(net, recording.PayloadBytes());
    End();
  }
  if (m_hasStrayed) GiveUp();
}

void Sampler::GiveUp() {
  m_candidates.clear();
  m_hasStrayed = false;
  std::vector<Recording::Moment> entries = m_recording.Entries();
  std::stable_sort(entries.begin(), entries.end(),
                   [](const auto& a, const auto& b) { return a.time < b.time; });
  std::vector<FabricRun::PastAction> actions;
  actions.reserve(entries.size());
  for (const Recording::Moment& entry : entries) {
    actions.push_back({m_start + entry.time, false,
                       [this, episode = Find(entry.visit)->episode, place = entry.place] {
                         m_job.perform(episode, place);
                       }});
  }
  m_run.CatchUp(actions, false);
}

void Sampler::Forget() {
  if (IsReplaying()) GiveUp();
  m_samples.clear();
  m_tally.reset();
}

void Sampler::End() {
  m_present.clear();
  m_keys.clear();
  m_candidates.clear();
  m_unfinished = 0;
}

}  // namespace railyard::fast_forward
