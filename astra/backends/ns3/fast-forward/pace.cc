#include "astra/backends/ns3/fast-forward/pace.h"

namespace railyard::fast_forward {
namespace {

double RateBetween(const Mark& from, const Mark& to) {
  return static_cast<double>(to.count - from.count) / static_cast<double>(to.time - from.time);
}

}  // namespace

Pace PaceOf(const Mark& first, const Mark& second, const Mark& third) {
  return {RateBetween(first, second), RateBetween(second, third), RateBetween(first, third)};
}

}  // namespace railyard::fast_forward
