#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "astra/backends/ns3/fast-forward/pace.h"
#include "astra/backends/ns3/fast-forward/rhythm.h"

namespace railyard::fast_forward {

/// A collective that has real packets, lane by lane.
struct Progress {
  const Rhythm* rhythm = nullptr;
  /// Chunks delivered.
  std::vector<Mark> delivered;
  std::vector<std::uint32_t> inFlight;
  std::uint64_t chunksLeft = 0;
  /// By team: the part of a round by which its skips have so far fallen short.
  std::vector<double> roundsOwed;
};

/// By CollectiveKey.
using Progresses = std::map<std::uint64_t, Progress>;

/// Which team of which collective a pace is of. Its unit is the team's round.
struct TeamId {
  std::uint64_t collective = 0;
  std::uint32_t team = 0;
};

/// Adds a pace for each team that is at work. No collective may have begun between the readings.
/// Gives false if a team has delivered too little to tell.
bool AddPaces(const std::array<const Progresses*, 3>& readings,
              const std::array<Picoseconds, 3>& times, std::vector<Pace>& paces,
              std::vector<TeamId>& teams);

/// How many of a lane's chunks make a round of its team.
double ChunksOfARound(const Rhythm& rhythm, std::uint32_t team, std::uint32_t lane);

}  // namespace railyard::fast_forward
