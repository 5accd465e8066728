#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "astra/backends/ns3/dry-run.h"
#include "astra/system/episodes.h"

namespace railyard::fast_forward {

/// What repeats within a plan.
struct Rhythm {
  struct Lane {
    std::uint64_t chunks = 0;
    std::uint64_t bytes = 0;
    /// The numbers of the chunks that differ from those before, ending with `chunks`. A lane that
    /// keeps changing has only the first few.
    std::vector<std::uint64_t> changes;

    double MeanBytes() const { return static_cast<double>(bytes) / static_cast<double>(chunks); }
  };

  /// Lanes that keep freeing one another's chunks, such as those of a ring. In a round each
  /// delivers its share.
  struct Team {
    std::vector<std::uint32_t> lanes;
    std::uint64_t rounds = 0;
  };

  std::vector<Lane> lanes;
  std::vector<Team> teams;
  std::uint64_t chunks = 0;
  std::unordered_map<LaneKey, std::uint32_t, LaneKey::Hash> indexOfLane;

  std::uint32_t LaneOf(const Chunk& chunk) const { return indexOfLane.at(LaneKey(chunk)); }
};

/// The rhythms of a job's signatures, found when first needed.
class Rhythms {
 public:
  const Rhythm& Of(const Episode& episode, EpisodeSource& source);

 private:
  std::unordered_map<std::uint32_t, Rhythm> m_ofSignature;
};

}  // namespace railyard::fast_forward
