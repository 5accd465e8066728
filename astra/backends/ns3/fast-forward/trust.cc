#include "astra/backends/ns3/fast-forward/trust.h"

#include <algorithm>
#include <cmath>

namespace railyard::fast_forward {
namespace {

/// Two windows agree if they differ by no more than the share that an iteration may be off. A
/// single collective may be off by five times as much.
constexpr double kTolerance = 0.01;
constexpr double kLeewayOfOne = 5;
/// Less than this is no chance agreement: the traffic is periodic.
constexpr double kPeriodic = 2e-5;
/// A skip lasts this many times the windows that measured it, and longer the better they agree.
constexpr double kLeastTrust = 4;
constexpr double kMostTrust = 128;
/// The share of its life that one skip may cost a pace that wanders.
constexpr double kRiskOfASkip = 0.005;

double ChangeOf(const Pace& pace) {
  return std::abs(pace.inSecondWindow - pace.inFirstWindow) / pace.overall;
}

double ChangeOfSum(std::span<const Pace> paces) {
  double change = 0;
  double total = 0;
  for (const Pace& pace : paces) {
    change += (pace.inSecondWindow - pace.inFirstWindow) * pace.bytesOfAUnit;
    total += pace.overall * pace.bytesOfAUnit;
  }
  return std::abs(change) / total;
}

}  // namespace

double TimeOfSettledPaces(const Evidence& evidence) {
  double change = ChangeOfSum(evidence.paces);
  for (const Pace& pace : evidence.paces) change = std::max(change, ChangeOf(pace) / kLeewayOfOne);
  if (change > kTolerance) return 0;
  const auto span = static_cast<double>(evidence.span);
  const double agreement = kTolerance / std::max(change, 1e-9);
  // Windows of a few chunks can agree by chance, so trust is also earned skip by skip.
  const double earned =
      change < kPeriodic ? kMostTrust : 2 * kLeastTrust * std::pow(2, evidence.skips);
  double time = span * std::min({kLeastTrust * agreement, earned, kMostTrust});
  for (const auto [dueAt, isCongested] : evidence.timers) {
    if (!evidence.hasSeenTimers) {
      // DCQCN acts long after its last cut, and these windows say nothing of the time beyond.
      time = std::min(time, isCongested ? 0.0 : static_cast<double>(dueAt - evidence.now));
    } else if (!isCongested) {
      time = std::min(time, span * agreement / 2);  // its rate rises, so the change is a trend
    }
  }
  return time;
}

double TimeOfWanderingPaces(const Evidence& evidence) {
  if (!evidence.hasSeenTimers || ChangeOfSum(evidence.paces) > 2 * kTolerance) return 0;
  double time = 2 * kLeastTrust * static_cast<double>(evidence.span);
  for (const Pace& pace : evidence.paces) {
    // Windows that agree better than this do so by chance.
    const double change = std::max(ChangeOf(pace), kLeewayOfOne * kTolerance / 2);
    time = std::min(time, kRiskOfASkip * pace.unitsInAll / pace.overall / change);
  }
  return time;
}

}  // namespace railyard::fast_forward
