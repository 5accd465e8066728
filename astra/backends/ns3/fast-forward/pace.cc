#include "astra/backends/ns3/fast-forward/pace.h"

#include <algorithm>
#include <cmath>

namespace railyard::fast_forward {
namespace {

double RateBetween(const Mark& from, const Mark& to) {
  return static_cast<double>(to.count - from.count) / static_cast<double>(to.time - from.time);
}

}  // namespace

Pace PaceOf(const Mark& first, const Mark& second, const Mark& third) {
  return {RateBetween(first, second), RateBetween(second, third), RateBetween(first, third)};
}

double Unsteadiness(std::span<const Pace> paces) {
  // A collective may be off by five times the share that an iteration may.
  constexpr double kLeewayOfOne = 5;
  double largestChange = 0;
  double change = 0;
  double total = 0;
  for (const Pace& pace : paces) {
    const double difference = pace.inSecondWindow - pace.inFirstWindow;
    largestChange = std::max(largestChange, std::abs(difference) / pace.overall);
    change += difference * pace.bytesOfAUnit;
    total += pace.overall * pace.bytesOfAUnit;
  }
  return std::max(std::abs(change) / total, largestChange / kLeewayOfOne);
}

}  // namespace railyard::fast_forward
