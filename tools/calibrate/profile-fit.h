#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "astra/collectives/nccl/hardware-profile.h"
#include "tools/calibrate/measured-sweep.h"

namespace railyard {

/// The time of each of a sweep's sizes, in microseconds.
using SweepSimulator =
    std::function<std::vector<double>(const MeasuredSweep&, const HardwareProfile&)>;

struct ProfileFit {
  HardwareProfile before;
  HardwareProfile after;
  /// The keys of the constants that the data determined, and of those that then met a bound.
  std::set<std::string_view> fitted;
  std::set<std::string_view> atBound;
  /// For each sweep and size, |simulated - measured| / measured.
  std::vector<std::vector<double>> errorsBefore;
  std::vector<std::vector<double>> errorsAfter;
};

/// Fits the constants that no data sheet states, other than those in `held`.
ProfileFit FitProfile(const HardwareProfile& start, const std::set<std::string_view>& held,
                      const std::vector<MeasuredSweep>& sweeps, const SweepSimulator& simulate);

/// For the terminal: the errors and the constants, before and after.
std::string DescribeFit(const ProfileFit& fit, const std::vector<MeasuredSweep>& sweeps);
/// The profile's file, with a source for each constant.
std::string FormatFittedProfile(const ProfileFit& fit, const std::vector<MeasuredSweep>& sweeps);

}  // namespace railyard
