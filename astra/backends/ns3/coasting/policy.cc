#include "astra/backends/ns3/coasting/policy.h"

#include <unordered_set>

namespace railyard::coasting {
namespace {

/// Some ten minutes' worth of hops, if none can be skipped.
constexpr std::uint64_t kPacketsOfALargeJob = 2'000'000'000;
/// With fewer, the network as a whole has steady states, and skipping those is more accurate.
constexpr std::size_t kRanksOfALargeJob = 512;

bool HasManyRanks(const EpisodeSource& job) {
  std::unordered_set<std::uint32_t> ranks;
  for (const Episode& episode : job.DistinctEpisodes()) {
    for (const std::uint32_t rank : episode.endpoints.first(episode.ranks)) ranks.insert(rank);
    if (ranks.size() >= kRanksOfALargeJob) return true;
  }
  return false;
}

}  // namespace

bool Policy::IsLarge(double packets, std::size_t ranks) {
  return packets >= kPacketsOfALargeJob && ranks >= kRanksOfALargeJob;
}

bool Policy::Wants(const EpisodeSource& job, std::uint32_t packetPayloadBytes) const {
  if (m_choice != Choice::Auto) return m_choice == Choice::On;
  return job.PlannedBytes() / packetPayloadBytes >= kPacketsOfALargeJob && HasManyRanks(job);
}

void Policy::Announce() const {
  m_log.Warn(
      "the job coasts: its contention is estimated from samples, so its counts of marks and pauses "
      "are rough and its logs of flows and pauses are empty; COASTING off is slower and more "
      "accurate");
}

void Policy::Forgo(const std::string& reason) const {
  if (m_choice == Choice::On) m_log.Warn("COASTING on has no effect, because " + reason);
  if (m_choice == Choice::Auto) m_log.Info("the job does not coast, because " + reason);
}

}  // namespace railyard::coasting
