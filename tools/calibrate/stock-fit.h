#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "astra/collectives/nccl/hardware-profile.h"
#include "tools/calibrate/measured-sweep.h"

// The fit of the stock profiles: one set of constants for each generation of GPU.

namespace railyard {

/// How a time depends on a constant, or on a rate's inverse, as that is multiplied by a slowdown.
struct Sensitivity {
  /// The part of the time that is proportional to it.
  double share = 0;
  /// Of the rise beyond the first probe, as a rate that another limit hid becomes the limit.
  double curvature = 0;
};

/// A measured point, and how its simulated time depends on the constants near `profile`.
struct LinearPoint {
  std::uint64_t bytes = 0;
  double measuredUs = 0;
  double simulatedUs = 0;
  /// By fitted constant.
  std::vector<Sensitivity> sensitivities;
};

struct LinearRun {
  HardwareProfile profile;
  std::vector<LinearPoint> points;
};

/// What a sweep's sizes gave under `profile`.
struct SimulatedSweep {
  MeasuredSweep measured;
  HardwareProfile profile;
  bool spansServers = false;
  std::vector<double> timesUs;
  std::vector<std::string> algorithms;
};

/// The time of each size under a profile; none after an interrupt.
using SizeSimulator =
    std::function<std::vector<double>(const std::vector<std::uint64_t>&, const HardwareProfile&)>;

/// Bytes times ranks, at which a size takes some tenths of a second to simulate.
inline constexpr std::uint64_t kMostProbedBytes = 4ULL << 30U;

/// Simulates the sizes up to that again, with each constant in turn a tenth slower, and each rate
/// also three tenths.
LinearRun Linearise(const SimulatedSweep& sweep, const SizeSimulator& simulate);

/// The constants that best explain some runs. The search starts from figures of NCCL's tuner, and a
/// constant that a generation's runs do not show follows the other generations' or else stays
/// there. A run that is left out bears on the result only through the profile at which the others
/// were linearised, as far as their times are not linear in the constants.
class StockFit {
 public:
  explicit StockFit(const std::vector<LinearRun>& runs, std::optional<std::size_t> leftOut = {});

  /// `profile` with the constants of its generation.
  HardwareProfile Apply(HardwareProfile profile) const;
  /// The file of that profile, which says of each constant whether the runs showed it.
  std::string Format(const HardwareProfile& profile) const;

 private:
  /// Logarithms, by generation and then constant.
  std::vector<double> m_values;
  std::vector<bool> m_isShown;
};

}  // namespace railyard
