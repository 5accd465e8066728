#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "astra/backends/ns3/fabric-run.h"
#include "astra/backends/ns3/reuse/ledger.h"
#include "astra/backends/ns3/reuse/payoff.h"

namespace railyard::reuse {

/// Runs the episodes of a job so that none is simulated twice, with the results of simulating all.
///
/// An episode that has its links to itself gets no packets. Once all its ranks have entered, its
/// outcome is looked up, or found in a sandbox, and its exits become timers. When anything else
/// needs those links, the episode is simulated from its start up to that moment, and goes on as
/// packets.
class Reuser {
 public:
  struct Options {
    std::uint32_t ranks = 0;
    std::uint32_t threads = 1;
    /// Null without fast-forward.
    fast_forward::Rhythms* rhythms = nullptr;
    /// For all that it remembers of episodes that are over.
    std::size_t memoryBytes = 0;
  };

  /// `nodeOfEndpoint` must outlive it.
  Reuser(FabricRun& run, EpisodeSource& source, std::span<const std::uint32_t> nodeOfEndpoint,
         const Options& options);
  Reuser(const Reuser&) = delete;
  Reuser& operator=(const Reuser&) = delete;

  // As in EpisodeRunner.
  void Enter(const Episode& episode, std::uint32_t place);
  void OnFinished(std::uint32_t rank, std::uint64_t key);

  /// Handles one of its late timers, and gives whether `rank` now leaves the episode of that key.
  bool OnLateTimer(std::uint32_t rank, std::uint64_t key, bool jobIsIdle);
  /// The job waits for no transfer, and for no timer of its own.
  void OnJobIsIdle();
  void BeforeLinksChange();
  /// Leaves the fabric of a run that was cut short as simulating every packet would have.
  void Conclude(RunEnd end);
  /// The time before which every flow is in the log.
  Picoseconds LoggedUntil() const;

  /// Adds what it stood in for.
  void AddTo(NetworkRecord& record) const;
  /// With what the rehearsals under way have delivered.
  std::uint64_t BytesReplayed() const {
    return m_ledger.Replayed().bytesDelivered + m_bytesRehearsing;
  }

 private:
  /// A rank that is in an episode.
  struct Stay {
    std::uint64_t key = 0;
    Showing* showing = nullptr;
  };

  Picoseconds Now() const { return TimeOf(m_live); }
  Stay* FindStay(std::uint32_t rank, std::uint64_t key);
  void Begin(Showing& showing, const Episode& episode);
  void Survey(Showing& showing);
  bool Claim(Showing& showing);
  bool IsWorthRehearsing(const Site& site) const;
  void OnComplete(Showing& showing);
  bool ReplayIfKnown(Showing& showing);
  bool ReplayIfAlike(Showing& showing);
  void Replay(Showing& showing, std::shared_ptr<const Outcome> outcome);
  void Rehearse(Showing& urgent);
  void ResolveNeighbours(Showing& showing);
  bool Leave(std::uint32_t rank, std::uint64_t key);
  void Close(Showing& showing);
  void Forget(const Showing& showing);
  /// Makes a replay final.
  void Settle(Showing& showing);

  /// Gives packets to these episodes, and to all that those could disturb.
  void Perform(std::vector<Showing*> showings);
  void MarkPerformed(Showing& showing);
  void CancelTimers(std::span<Showing* const> showings);
  void PerformAll();
  void CatchUp(std::span<Showing* const> showings);

  FabricRun& m_run;
  ns3::fabric::Network& m_live;
  std::uint32_t m_threads;
  fast_forward::Rhythms* m_rhythms;
  EpisodeSource& m_source;
  Resources m_resources;
  Sites m_sites;
  Leases m_leases;
  Ledger m_ledger;
  Payoff m_payoff;
  std::size_t m_memoryBytes;

  std::unordered_map<std::uint64_t, Showing> m_showings;
  /// By rank.
  std::vector<std::vector<Stay>> m_stays;
  /// The keys of episodes that were complete, and may still be.
  std::vector<std::uint64_t> m_unrehearsed;
  std::uint64_t m_entries = 0;
  std::uint64_t m_entriesAtChange = 0;
  /// The last instant at which the network was seen to have done all that it does then.
  Picoseconds m_lateAt = -1;
  std::uint64_t m_gathering = 0;
  /// The ranks that are certain to leave an episode without any more help from the job.
  std::uint64_t m_exitsOwed = 0;
  ReuseRecord m_record;
  std::uint64_t m_hopsRehearsed = 0;
  std::atomic<std::uint64_t> m_bytesRehearsing = 0;
};

}  // namespace railyard::reuse
