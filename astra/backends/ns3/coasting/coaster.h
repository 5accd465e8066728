#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>

#include "astra/backends/ns3/coasting/calibrator.h"
#include "astra/backends/ns3/fabric-run.h"

namespace railyard::coasting {

/// Runs a job that is too large to follow in the fabric, from samples of its packets.
///
/// Each episode runs through its solo. While it shares a link that is in too much demand, it does
/// so at its fair pace, times the gain that packets have shown in a trial of such contention.
class Coaster {
 public:
  struct Setting {
    /// It must outlive the coaster.
    std::span<const std::uint32_t> nodeOfEndpoint;
    std::uint32_t threads = 1;
    fast_forward::Rhythms& rhythms;
    Log& log;
    std::function<void(std::uint32_t rank, std::uint64_t collective)> finish;
  };

  Coaster(FabricRun& run, EpisodeSource& source, Setting setting);

  /// Simulates the solos of these episodes, which stand for all of the job. Gives why it cannot
  /// coast, or an empty string.
  std::string Prepare(std::span<const Episode> episodes);
  void Enter(const Episode& episode, std::uint32_t place);
  void OnTimer(std::uint64_t key);
  /// The job waits for no transfer, and for no timer of its own.
  void OnJobIsIdle();
  /// Makes real collectives of those that some rank has yet to enter, once the job has stalled or
  /// been cut short. Only they can tell the user who waits for whom.
  void PerformGathering();

  std::uint64_t BytesDelivered() const { return m_wake.BytesDelivered(); }
  void AddTo(NetworkRecord& record) const;

 private:
  Picoseconds Now() const { return TimeOf(m_live); }
  /// Finds the routes of each. Gives what keeps one from coasting, as Prepare does.
  std::string Admit(std::span<const Episode> episodes);
  void Start(Coast& coast);
  void OnPacesChanged(std::span<Sharer* const> sharers);
  void SetTimer(Coast& coast);
  void Close(Coast& coast);

  FabricRun& m_run;
  ns3::fabric::Network& m_live;
  EpisodeSource& m_source;
  Setting m_setting;
  reuse::Resources m_resources;
  reuse::ReuseCache m_cache;
  Stage m_stage;
  Repertoires m_repertoires;
  Wake m_wake;
  LinkShares m_shares;
  Calibrator m_calibrator;

  /// By CollectiveKey.
  std::unordered_map<std::uint64_t, Coast> m_coasts;
  /// A placed plan's connections serve its episodes in turn. The first is under way.
  std::unordered_map<const reuse::PlacedPlan*, std::deque<Coast*>> m_queues;
  Picoseconds m_lastTimerAt = 0;
  std::uint64_t m_started = 0;
};

}  // namespace railyard::coasting
