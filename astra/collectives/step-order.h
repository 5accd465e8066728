#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "astra/collectives/chunk.h"

namespace railyard {

/// Keeps each sequence of a ring in the order of its steps. Chunks of different steps take
/// different paths and may overtake, but a rank of SimAI looks for step s only once it has posted
/// its own.
class StepOrder {
 public:
  explicit StepOrder(std::size_t sequences) : m_nextStep(sequences) {}

  /// Appends `chunk` to `ready` if it is its sequence's turn, followed by those that waited for it.
  void Offer(std::size_t sequence, const Chunk& chunk, std::vector<Chunk>& ready);

 private:
  std::vector<std::uint32_t> m_nextStep;
  std::map<std::pair<std::size_t, std::uint32_t>, Chunk> m_early;
};

}  // namespace railyard
