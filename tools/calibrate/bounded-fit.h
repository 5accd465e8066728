#pragma once

#include <functional>
#include <vector>

namespace railyard {

/// A positive constant and its physical bounds.
struct FitParameter {
  double start = 1;
  double least = 1;
  double most = 1;
};

struct FitResult {
  std::vector<double> values;
  /// The others keep their starting values: the data cannot tell them from the rest.
  std::vector<bool> identified;
};

/// For each measurement, the logarithm of predicted over measured.
using FitResiduals = std::function<std::vector<double>(const std::vector<double>& values)>;

/// Gauss-Newton on the parameters' logarithms, with Huber's loss so that a stray measurement counts
/// for little. It is made for residuals that are costly, and never ends worse than it began.
FitResult FitWithinBounds(const std::vector<FitParameter>& parameters,
                          const FitResiduals& residuals);

}  // namespace railyard
