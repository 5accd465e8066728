#include "astra/backends/ns3/fast-forward/rhythm.h"

#include <algorithm>
#include <map>

#include <boost/pending/disjoint_sets.hpp>

namespace railyard::fast_forward {
namespace {

/// A lane that frees another's chunks less often than this merely comes before it.
constexpr std::uint32_t kLinksOfATeam = 4;
constexpr std::size_t kMostChanges = 64;

/// How often a chunk of the lane in the high half has freed one of that in the low half.
using Links = std::unordered_map<std::uint64_t, std::uint32_t>;

bool AreAlike(std::uint64_t a, std::uint64_t b) {
  return std::max(a, b) - std::min(a, b) <= a / 16;
}

void CountLink(const Rhythm& rhythm, std::uint32_t lane, const Chunk* cause, Links& links) {
  if (cause == nullptr) return;
  if (const std::uint32_t from = rhythm.LaneOf(*cause); from != lane)
    ++links[std::uint64_t{from} << 32U | lane];
}

void FormTeams(const Links& links, Rhythm& rhythm) {
  boost::disjoint_sets_with_storage<> sets(rhythm.lanes.size());
  for (const auto& [lanes, count] : links) {
    if (count >= kLinksOfATeam) sets.union_set(lanes >> 32U, lanes & 0xffffffffU);
  }
  std::map<std::size_t, std::size_t> teamOfSet;
  for (std::uint32_t lane = 0; lane < rhythm.lanes.size(); ++lane) {
    const auto [entry, isNew] =
        teamOfSet.try_emplace(sets.find_set(std::size_t{lane}), rhythm.teams.size());
    if (isNew) rhythm.teams.push_back({.rounds = rhythm.lanes[lane].chunks});
    Rhythm::Team& team = rhythm.teams[entry->second];
    team.lanes.push_back(lane);
    team.rounds = std::min(team.rounds, rhythm.lanes[lane].chunks);
  }
}

Rhythm FindRhythm(const Episode& episode, EpisodeSource& source) {
  Rhythm rhythm;
  Links links;
  std::vector<Chunk> firstsOfRuns;
  GroupCollective forwards = source.CopyOf(episode);
  const bool isWhole = RunDry(source, forwards, false, [&](const Chunk& chunk, const Chunk* cause) {
    const auto [entry, isNew] = rhythm.indexOfLane.try_emplace(LaneKey(chunk), rhythm.lanes.size());
    if (isNew) {
      rhythm.lanes.emplace_back();
      firstsOfRuns.push_back(chunk);
    }
    Rhythm::Lane& lane = rhythm.lanes[entry->second];
    Chunk& first = firstsOfRuns[entry->second];
    if (!AreAlike(first.bytes, chunk.bytes) || !AreAlike(first.rateLimitBps, chunk.rateLimitBps)) {
      if (lane.changes.size() < kMostChanges) lane.changes.push_back(lane.chunks);
      first = chunk;
    }
    ++lane.chunks;
    lane.bytes += chunk.bytes;
    ++rhythm.chunks;
    CountLink(rhythm, entry->second, cause, links);
  });
  if (!isWhole) return {};
  for (Rhythm::Lane& lane : rhythm.lanes) {
    if (lane.changes.size() < kMostChanges) lane.changes.push_back(lane.chunks);
  }
  // A chunk that waits for several others is freed by the last, so each must be last once.
  GroupCollective backwards = source.CopyOf(episode);
  RunDry(source, backwards, true, [&](const Chunk& chunk, const Chunk* cause) {
    CountLink(rhythm, rhythm.LaneOf(chunk), cause, links);
  });
  FormTeams(links, rhythm);
  return rhythm;
}

}  // namespace

const Rhythm& Rhythms::Of(const Episode& episode, EpisodeSource& source) {
  const auto [entry, isNew] = m_ofSignature.try_emplace(episode.signature);
  if (isNew) entry->second = FindRhythm(episode, source);
  return entry->second;
}

}  // namespace railyard::fast_forward
