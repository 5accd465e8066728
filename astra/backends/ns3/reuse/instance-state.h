#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "astra/backends/ns3/reuse/reuse-cache.h"

namespace railyard::reuse {

/// An episode, from its first entry until nothing of it is left in the fabric.
struct InstanceState {
  enum class State : std::uint8_t {
    Entering,  ///< some ranks have yet to enter, and nothing has been simulated
    Complete,  ///< all have entered, and its outcome is not yet known
    Replayed,  ///< its outcome has been applied, and its exits are timers
    Ending,    ///< under fast-forward: a rank has left, and what remains can no longer be disturbed
    Simulated,  ///< it has real packets
  };

  Episode episode;
  /// Null for one that got real packets with no look at where they go.
  PlacedPlan* placed = nullptr;
  State state = State::Entering;
  std::uint32_t ranksLeft = 0;

  // Until it is simulated.

  std::vector<Entry> entries;
  std::shared_ptr<const ResolvedRoutes> resolved;
  Claims<InstanceState>::Claim claim;
  /// The state that it found, and with the entries the key of its outcome.
  ns3::fabric::Snapshot before;
  std::string key;
  /// No rank can leave before this.
  Picoseconds earliestExit = 0;
  std::shared_ptr<const Outcome> outcome;
  /// Counts the episodes replayed.
  std::uint64_t serial = 0;

  /// Once it is simulated.
  PortLock* lock = nullptr;

  std::uint64_t Key() const { return CollectiveKey(episode.operation, episode.group); }
  Picoseconds Start() const { return entries.front().time; }
  /// What the times of its outcome count from: its start, unless that outcome is of other entries.
  Picoseconds Origin() const { return entries.back().time - outcome->lastEntry; }
  /// The least that the busiest rank needs for its own chunks.
  Picoseconds SendingTime() const {
    return std::ranges::max(resolved->table->leastSendTimes) + placed->planTraffic->firstDelay;
  }
  /// How long the ranks wait for the last on average, in `degrees` of `span`. Beyond that time, an
  /// earlier rank gets no further.
  std::uint32_t Earliness(Picoseconds span, Picoseconds degrees) const {
    Picoseconds waits = 0;
    for (const Entry& entry : entries) waits += std::min(span, entries.back().time - entry.time);
    return static_cast<std::uint32_t>(degrees * waits / (span * episode.ranks));
  }
  std::uint32_t Earliness() const { return Earliness(SendingTime(), 8); }
};

}  // namespace railyard::reuse
