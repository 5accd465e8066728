#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "astra/backends/ns3/reuse/sites.h"

namespace railyard::reuse {

/// An episode, from its first entry until nothing of it is left in the fabric.
struct Showing {
  enum class State : std::uint8_t {
    Gathering,  ///< some ranks have yet to enter, and nothing has been simulated
    Complete,   ///< all have entered, and its outcome is not yet known
    Replayed,   ///< its outcome has been applied, and its exits are timers
    Ending,  ///< under fast-forward: a rank has left, and what remains can no longer be disturbed
    Performed,  ///< it has real packets
  };

  Episode episode;
  Site* site = nullptr;
  State state = State::Gathering;
  std::uint32_t ranksLeft = 0;

  // Until it is performed.

  std::vector<Entry> entries;
  std::shared_ptr<const Course> course;
  ns3::fabric::Claims<Showing>::Claim claim;
  /// The state that it found, and with the entries the key of its outcome.
  ns3::fabric::Imprint before;
  std::string key;
  /// No rank can leave before this.
  Picoseconds earliestExit = 0;
  std::shared_ptr<const Outcome> outcome;
  /// Counts the episodes replayed.
  std::uint64_t serial = 0;

  /// Once it is performed.
  Lease* lease = nullptr;

  std::uint64_t Key() const { return CollectiveKey(episode.operation, episode.group); }
  Picoseconds Start() const { return entries.front().time; }
  /// What the times of its outcome count from: its start, unless that outcome is of other entries.
  Picoseconds Origin() const { return entries.back().time - outcome->lastEntry; }
  /// How long the ranks wait for the last on average, in eighths of the time that they need to
  /// send. Beyond that time, an earlier rank gets no further.
  std::uint32_t Earliness() const {
    const Picoseconds sending =
        std::ranges::max(course->memo->leastSendTimes) + site->script->firstDelay;
    Picoseconds waits = 0;
    for (const Entry& entry : entries) waits += std::min(sending, entries.back().time - entry.time);
    return static_cast<std::uint32_t>(8 * waits / (sending * episode.ranks));
  }
};

}  // namespace railyard::reuse
