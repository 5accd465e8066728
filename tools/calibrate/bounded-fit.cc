#include "tools/calibrate/bounded-fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace railyard {
namespace {

using FitVector = std::vector<double>;

/// Errors beyond this count in proportion, and not by their square.
constexpr double kHuberKnee = 0.05;
/// The relative change by which slopes are measured: wide enough to step over packets' grain.
constexpr double kProbe = 0.1;
/// With 2% of noise on each measurement, this much effect of its own pins a parameter to 10%.
constexpr double kLeastEffect = 0.2;
/// The furthest that one round moves a logarithm.
constexpr double kLongestStride = 1;
constexpr int kMostRounds = 5;

double Dot(const FitVector& a, const FitVector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void AddMultiple(FitVector& sum, double factor, const FitVector& term) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
}

double HuberLoss(const FitVector& residuals) {
  double loss = 0;
  for (const double residual : residuals) {
    const double size = std::abs(residual);
    loss += size < kHuberKnee ? size * size : kHuberKnee * (2 * size - kHuberKnee);
  }
  return loss;
}

/// Takes the strongest effect, removes it from the others, and repeats (pivoted Gram-Schmidt).
std::vector<bool> Identify(std::vector<FitVector> slopes) {
  std::vector<bool> identified(slopes.size());
  const auto weaker = [](const FitVector& a, const FitVector& b) { return Dot(a, a) < Dot(b, b); };
  while (!slopes.empty()) {
    const auto strongest = std::max_element(slopes.begin(), slopes.end(), weaker);
    const FitVector effect = *strongest;
    const double strength = Dot(effect, effect);
    if (strength < kLeastEffect * kLeastEffect) break;
    identified[static_cast<std::size_t>(strongest - slopes.begin())] = true;
    for (FitVector& slope : slopes) AddMultiple(slope, -Dot(slope, effect) / strength, effect);
  }
  return identified;
}

class BoundedFit {
 public:
  BoundedFit(const std::vector<FitParameter>& parameters, const FitResiduals& residuals)
      : m_parameters(parameters), m_residualsAt(residuals) {
    for (const FitParameter& parameter : parameters) m_result.values.push_back(parameter.start);
    m_result.identified.assign(parameters.size(), true);
  }

  FitResult Run() && {
    m_residuals = m_residualsAt(m_result.values);
    std::vector<FitVector> slopes = MeasureSlopes();
    m_result.identified = Identify(slopes);
    for (int round = 1; Improve(BestStride(slopes)) && round < kMostRounds; ++round) {
      slopes = MeasureSlopes();
    }
    return std::move(m_result);
  }

 private:
  /// Of each residual against each identified parameter's logarithm.
  std::vector<FitVector> MeasureSlopes() {
    std::vector<FitVector> slopes(m_parameters.size(), FitVector(m_residuals.size()));
    for (std::size_t p = 0; p < slopes.size(); ++p) {
      if (!m_result.identified[p]) continue;
      FitVector values = m_result.values;
      // Downwards, since a rate above another limit has no effect and a rate below it has.
      const double probe = values[p] * std::exp(-kProbe) < m_parameters[p].least ? kProbe : -kProbe;
      values[p] *= std::exp(probe);
      AddMultiple(slopes[p], 1 / probe, m_residualsAt(values));
      AddMultiple(slopes[p], -1 / probe, m_residuals);
    }
    return slopes;
  }

  /// Minimises the linearised loss within the bounds, one parameter at a time.
  FitVector BestStride(const std::vector<FitVector>& slopes) const {
    constexpr int kSweeps = 2000;
    FitVector stride(slopes.size());
    FitVector residuals = m_residuals;
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (std::size_t p = 0; p < slopes.size(); ++p) {
        if (!m_result.identified[p]) continue;
        const double value = m_result.values[p];
        const double next =
            std::clamp(stride[p] + BestChange(slopes[p], residuals),
                       std::max(std::log(m_parameters[p].least / value), -kLongestStride),
                       std::min(std::log(m_parameters[p].most / value), kLongestStride));
        AddMultiple(residuals, next - stride[p], slopes[p]);
        stride[p] = next;
      }
    }
    return stride;
  }

  static double BestChange(const FitVector& slope, const FitVector& residuals) {
    double pull = 0;
    double stiffness = 0;
    for (std::size_t i = 0; i < slope.size(); ++i) {
      const double weight = kHuberKnee / std::max(std::abs(residuals[i]), kHuberKnee);
      pull += weight * slope[i] * residuals[i];
      stiffness += weight * slope[i] * slope[i];
    }
    return stiffness > 0 ? -pull / stiffness : 0;
  }

  /// Takes the stride, or the part of it that helps. False once another round would gain little.
  bool Improve(const FitVector& stride) {
    const double before = HuberLoss(m_residuals);
    for (const double part : {1.0, 0.5, 0.2}) {
      FitVector values = m_result.values;
      for (std::size_t p = 0; p < values.size(); ++p) values[p] *= std::exp(part * stride[p]);
      FitVector residuals = m_residualsAt(values);
      const double after = HuberLoss(residuals);
      if (after >= before) continue;
      m_result.values = std::move(values);
      m_residuals = std::move(residuals);
      // Measurements repeat to no better than a third of a percent.
      return after < 0.9 * before && after > 1e-5 * static_cast<double>(m_residuals.size());
    }
    return false;
  }

  const std::vector<FitParameter>& m_parameters;
  const FitResiduals& m_residualsAt;
  FitResult m_result;
  FitVector m_residuals;
};

}  // namespace

FitResult FitWithinBounds(const std::vector<FitParameter>& parameters,
                          const FitResiduals& residuals) {
  return BoundedFit(parameters, residuals).Run();
}

}  // namespace railyard
