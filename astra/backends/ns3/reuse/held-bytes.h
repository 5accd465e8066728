#pragma once

#include <cstddef>

namespace railyard::reuse {

struct ResolvedRoutes;
struct OutcomeTable;
struct Outcome;
struct PlanTraffic;
struct PlacedPlan;

// The memory that each of these takes, with its entry in a table and less what it shares.
std::size_t HeldBytes(const PlanTraffic& planTraffic);
std::size_t HeldBytes(const PlacedPlan& placed);
std::size_t HeldBytes(const ResolvedRoutes& resolved);
std::size_t HeldBytes(const Outcome& outcome);
/// Less its outcomes.
std::size_t HeldBytes(const OutcomeTable& table);

/// What a container takes of the heap, with the allocator's header and rounding.
template <typename Container>
std::size_t HeapBytes(const Container& items) {
  constexpr std::size_t kOverheadBytes = 24;
  if (items.capacity() == 0) return 0;
  return kOverheadBytes + items.capacity() * sizeof(typename Container::value_type);
}

}  // namespace railyard::reuse
