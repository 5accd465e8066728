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

void Policy::DeclareKey(Settings& settings) {
  settings.Declare({"COASTING", "auto",
                    "Under --fast-forward, only samples contention: on, off, or auto for a job of "
                    "2 G packets on 512 GPUs or more"});
}

Policy::Policy(Settings& settings, const SpeedUps& speedUps, Log& log) : m_log(log) {
  // It stands in for whole collectives, which --reuse off forbids.
  if (speedUps.fastForward && speedUps.reuse && speedUps.mayCoast)
    m_choice = static_cast<Choice>(settings.Choice("COASTING", {"auto", "on", "off"}));
}

bool Policy::IsLarge(double packets, std::size_t ranks) {
  return packets >= kPacketsOfALargeJob && ranks >= kRanksOfALargeJob;
}

bool Policy::Wants(const EpisodeSource& job, std::uint32_t packetPayloadBytes) const {
  if (m_choice != Auto) return m_choice == On;
  return job.PlannedBytes() / packetPayloadBytes >= kPacketsOfALargeJob && HasManyRanks(job);
}

void Policy::Announce() const {
  m_log.Warn(
      "the job coasts: its contention is estimated from samples, so its counts of marks and pauses "
      "are rough and its logs of flows and pauses are empty; COASTING off is slower and more "
      "accurate");
}

void Policy::Forgo(const std::string& reason) const {
  if (m_choice == On) m_log.Warn("COASTING on has no effect, because " + reason);
  if (m_choice == Auto) m_log.Info("the job does not coast, because " + reason);
}

}  // namespace railyard::coasting
