#include "astra/collectives/step-order.h"

namespace railyard {

void StepOrder::Offer(std::size_t sequence, const Chunk& chunk, std::vector<Chunk>& ready) {
  if (chunk.step != m_nextStep[sequence]) {
    m_early.emplace(std::pair(sequence, chunk.step), chunk);
    return;
  }
  ready.push_back(chunk);
  while (const auto next = m_early.extract({sequence, ++m_nextStep[sequence]})) {
    next.mapped().preparation += ready.back().preparation;  // one after the other
    ready.push_back(next.mapped());
  }
}

}  // namespace railyard
