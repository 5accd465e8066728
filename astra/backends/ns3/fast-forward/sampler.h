#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "astra/backends/ns3/fabric-run.h"
#include "astra/backends/ns3/fast-forward/recording.h"
#include "astra/system/episodes.h"

namespace railyard::fast_forward {

/// Replays congested traffic that repeats, from a few samples that agree.
///
/// It records each busy period of the network. When one begins like a period whose samples have
/// settled, its episodes get no packets and its ranks finish as recorded, for as long as they enter
/// as recorded. If they do not, the period is simulated after all, from its start.
class Sampler {
 public:
  struct Job {
    std::function<void(const Episode& episode, std::uint32_t place)> perform;
    std::function<void(std::uint32_t rank, std::uint64_t collective)> finish;
  };

  Sampler(FabricRun& run, Job job);

  /// A rank enters an episode that would have real packets.
  void Enter(const Episode& episode, std::uint32_t place);
  /// A rank has really finished. Gives false if the job has been told so already.
  bool OnFinished(std::uint64_t collective, std::uint32_t place);
  void OnTimer();
  /// Simulates what is being replayed, and forgets all samples.
  void Forget();

  bool IsReplaying() const { return !m_candidates.empty() || m_hasStrayed; }
  std::uint64_t HopsSkipped() const { return m_hopsSkipped; }

 private:
  /// An episode of the present period.
  struct Present {
    Episode episode;
    VisitId visit;
    std::vector<bool> hasEntered;
    std::vector<bool> wasReplayed;
    std::uint32_t unfinished = 0;
  };
  /// A recording that the present period has so far kept to.
  struct Candidate {
    const Recording* recording = nullptr;
    std::size_t checkedEntries = 0;
    std::size_t nextExit = 0;
  };

  void Begin(const Episode& episode);
  Present& Admit(const Episode& episode);
  const Present* Find(const VisitId& visit) const;
  bool HasKeptTo(Candidate& candidate, const Recording::Moment& exit) const;
  void SetTimer(Picoseconds time);
  void GiveUp();
  void End();

  FabricRun& m_run;
  Job m_job;
  /// By the signature of the first entry, and then by cast.
  std::unordered_map<std::uint32_t, std::map<std::uint64_t, Samples>> m_samples;
  std::uint64_t m_hopsSkipped = 0;

  // The present period.

  Picoseconds m_start = 0;
  std::uint32_t m_firstSignature = 0;
  /// By CollectiveKey.
  std::unordered_map<std::uint64_t, Present> m_present;
  std::map<VisitId, std::uint64_t> m_keys;
  std::size_t m_unfinished = 0;
  Recording m_recording;
  /// Empty if the period is not to be a sample.
  std::optional<ns3::fabric::Tally> m_tally;
  std::uint64_t m_bytesBefore = 0;
  std::vector<Candidate> m_candidates;
  bool m_hasStrayed = false;
  Picoseconds m_timerAt = ns3::kFabricNever;
};

}  // namespace railyard::fast_forward
