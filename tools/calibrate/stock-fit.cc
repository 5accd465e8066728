#include "tools/calibrate/stock-fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "common/words.h"
#include "tools/calibrate/fitted-constant.h"

namespace railyard {
namespace {

constexpr std::size_t kGenerations = 3;
/// Measurements of like clusters differ by about this much. Those of small sizes turn more on the
/// host and on NCCL's release.
constexpr double kSpreadOfLargeSizes = 0.05;
constexpr double kSpreadOfSmallSizes = 0.15;
constexpr double kNearSlowdown = 1.1;
constexpr double kFarSlowdown = 1.3;

/// What is known of a constant without any run.
struct ConstantPrior {
  double HardwareProfile::*value;
  /// For Ampere, Hopper and Blackwell.
  std::array<double, kGenerations> usual;
  /// Of the logarithm between generations. All together may be off by three times as much.
  double spread = 0.3;
  std::array<double, kGenerations> least{};
};

/// From the tables of NCCL's tuner (graph/tuning.cc).
constexpr std::array<double, kGenerations> kTunersChannelGbs = {20, 36.7, 40};
constexpr auto kConstantPriors = std::to_array<ConstantPrior>({
    // One flit, which the link's protocol leaves little room around.
    {&HardwareProfile::nvlinkResponseBytes, {16, 16, 16}, 0.03},
    {&HardwareProfile::launchUs, {6.6, 6.6, 6.6}},
    {&HardwareProfile::llStepUs, {0.6, 0.6, 0.6}},
    {&HardwareProfile::ll128StepUs, {1.9, 1.9, 1.9}},
    {&HardwareProfile::simpleStepUs, {3.4, 3.4, 3.4}},
    {&HardwareProfile::llChannelGbs, {87.7 / 24, 141.0 / 24, 282.0 / 32}},
    {&HardwareProfile::ll128ChannelGbs, kTunersChannelGbs},
    // From Hopper on, NCCL counts on two channels to fill a NIC of 400 Gbit/s.
    {&HardwareProfile::simpleChannelGbs, kTunersChannelGbs, 0.3, {0, 26, 26}},
    {&HardwareProfile::networkUs, {5, 5, 5}},
    {&HardwareProfile::networkSimpleUs, {14, 14, 14}},
    // The tuner has none of the rest. They get its nearest figures: the step of LL for a small
    // piece of work, the proxy's overhead, and the rate and step of other channels.
    {&HardwareProfile::peerUs, {0.6, 0.6, 0.6}},
    {&HardwareProfile::networkPeerUs, {2, 2, 2}},
    {&HardwareProfile::nvlsChannelGbs, kTunersChannelGbs},
    {&HardwareProfile::nvlsChunkUs, {0.6, 0.6, 0.6}},
    {&HardwareProfile::nvlsStepUs, {3.4, 3.4, 3.4}},
});
constexpr std::size_t kPriors = kConstantPriors.size();

const HardwareConstant& ConstantOfPrior(std::size_t prior) {
  const std::span<const HardwareConstant> all = HardwareConstants();
  return *std::find_if(all.begin(), all.end(), [&](const HardwareConstant& constant) {
    return constant.value == kConstantPriors.at(prior).value;
  });
}

/// 1 if time grows with the constant, and -1 for a rate.
double PowerOf(const HardwareConstant& constant) {
  return constant.key.ends_with("_GBS") ? -1 : 1;
}

std::size_t PlaceOf(GpuGeneration generation, std::size_t prior) {
  return static_cast<std::size_t>(generation) * kPriors + prior;
}

/// False spares a simulation whose result could not differ.
bool MayMatter(std::string_view key, std::string_view algorithm, bool spansServers) {
  if (key.starts_with("HW_NETWORK") && !spansServers) return false;
  const bool isSend = algorithm.starts_with("p2p");
  if (key.ends_with("_PEER_US")) return isSend;
  if (key.starts_with("HW_NVLS_")) return algorithm.starts_with("nvls");
  if (key.starts_with("HW_LL128_")) return algorithm.ends_with("/LL128");
  if (key.starts_with("HW_LL_") || key == "HW_NETWORK_US") return algorithm.ends_with("/LL");
  return !key.starts_with("HW_SIMPLE_") || isSend || algorithm.ends_with("/Simple");
}

/// A sum of squares of terms that are linear in the unknowns' steps.
class NormalEquations {
 public:
  using Slopes = std::vector<std::pair<std::size_t, double>>;

  explicit NormalEquations(std::size_t unknowns)
      : m_rows(unknowns, std::vector<double>(unknowns + 1)) {}

  void Add(double residual, const Slopes& slopes, double weight) {
    for (const auto& [row, slope] : slopes) {
      for (const auto& [column, other] : slopes) m_rows[row][column] += weight * slope * other;
      m_rows[row].back() -= weight * slope * residual;
    }
  }

  /// By elimination, which needs no pivoting since the priors make the matrix positive definite.
  std::vector<double> Solve() && {
    for (std::size_t pivot = 0; pivot < m_rows.size(); ++pivot) {
      for (std::size_t row = 0; row < m_rows.size(); ++row) {
        const double factor = m_rows[row][pivot] / m_rows[pivot][pivot];
        if (row == pivot || factor == 0) continue;
        for (std::size_t i = pivot; i <= m_rows.size(); ++i) {
          m_rows[row][i] -= factor * m_rows[pivot][i];
        }
      }
    }
    std::vector<double> steps(m_rows.size());
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = m_rows[i].back() / m_rows[i][i];
    return steps;
  }

 private:
  std::vector<std::vector<double>> m_rows;
};

double UsualLogarithm(std::size_t generation, std::size_t prior) {
  return std::log(kConstantPriors.at(prior).usual.at(generation) +
                  FitOffsetOf(ConstantOfPrior(prior)));
}

/// After the generations' constants, `values` has what they depart from the usual in common.
void AddPriors(const std::vector<double>& values, NormalEquations& equations) {
  constexpr double kWeightOfBound = 1e7;
  for (std::size_t prior = 0; prior < kPriors; ++prior) {
    const ConstantPrior& known = kConstantPriors.at(prior);
    const double weight = 1 / (known.spread * known.spread);
    const std::size_t common = kGenerations * kPriors + prior;
    equations.Add(values[common], {{common, 1}}, weight / 9);
    for (std::size_t generation = 0; generation < kGenerations; ++generation) {
      const std::size_t own = generation * kPriors + prior;
      equations.Add(values[own] - UsualLogarithm(generation, prior) - values[common],
                    {{own, 1}, {common, -1}}, weight);
      const double least = known.least.at(generation);
      if (least > std::exp(values[own])) {
        equations.Add(values[own] - std::log(least), {{own, 1}}, kWeightOfBound);
      }
    }
  }
}

void AddRun(const LinearRun& run, const std::vector<double>& values, NormalEquations& equations) {
  std::array<double, kPriors> powers{};
  std::array<double, kPriors> slowdowns{};
  for (std::size_t prior = 0; prior < kPriors; ++prior) {
    const HardwareConstant& constant = ConstantOfPrior(prior);
    const double value = std::exp(values[PlaceOf(run.profile.generation, prior)]);
    powers.at(prior) = PowerOf(constant);
    slowdowns.at(prior) = std::pow(value / FittedValueOf(constant, run.profile), powers.at(prior));
  }
  for (const LinearPoint& point : run.points) {
    double time = 1;
    NormalEquations::Slopes slopes;
    for (std::size_t prior = 0; prior < kPriors; ++prior) {
      const auto [share, curvature] = point.sensitivities[prior];
      if (share == 0 && curvature == 0) continue;
      const double slowdown = slowdowns.at(prior);
      const double beyond = std::max(slowdown - kNearSlowdown, 0.0);
      time += share * (slowdown - 1) + curvature * beyond * beyond;
      slopes.emplace_back(PlaceOf(run.profile.generation, prior),
                          (share + 2 * curvature * beyond) * slowdown * powers.at(prior));
    }
    // The shares of limits that hide each other may add up to more than the whole.
    time = std::max(time, 0.2);
    for (auto& [place, slope] : slopes) slope /= time;
    const double error = std::log(time * point.simulatedUs / point.measuredUs);
    const double spread =
        point.bytes < kLeastLargeBytes ? kSpreadOfSmallSizes : kSpreadOfLargeSizes;
    // Huber's loss: beyond the spread, an error counts in proportion and not by its square.
    equations.Add(error, slopes, 1 / (spread * std::max(std::abs(error), spread)));
  }
}

/// A size that was not probed depends on the constants as the largest that was, if the same
/// algorithm runs both.
void AddLargeSizes(const SimulatedSweep& sweep, const std::vector<std::size_t>& probed,
                   LinearRun& run) {
  const std::vector<std::uint64_t>& sizes = sweep.measured.sizes;
  const auto largest =
      std::max_element(probed.begin(), probed.end(),
                       [&](std::size_t a, std::size_t b) { return sizes[a] < sizes[b]; });
  if (largest == probed.end()) return;
  const LinearPoint like = run.points[static_cast<std::size_t>(largest - probed.begin())];
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] <= sizes[*largest] || sweep.algorithms[i] != sweep.algorithms[*largest]) continue;
    run.points.push_back(
        {sizes[i], sweep.measured.timesUs[i], sweep.timesUs[i], like.sensitivities});
  }
}

/// How the times of the sizes at `places` depend on one constant.
std::vector<Sensitivity> ProbeConstant(const HardwareConstant& constant,
                                       const SimulatedSweep& sweep,
                                       const std::vector<std::size_t>& places,
                                       const SizeSimulator& simulate) {
  std::vector<std::uint64_t> sizes;
  sizes.reserve(places.size());
  for (const std::size_t place : places) sizes.push_back(sweep.measured.sizes[place]);
  std::vector<Sensitivity> found(places.size());
  const double value = FittedValueOf(constant, sweep.profile);
  const double power = PowerOf(constant);
  for (const double wanted : {kNearSlowdown, kFarSlowdown}) {
    HardwareProfile slower = sweep.profile;
    SetFittedValue(constant, value * std::pow(wanted, power), slower);
    if (sizes.empty() || slower.*constant.value == sweep.profile.*constant.value) break;
    const double step = std::pow(FittedValueOf(constant, slower) / value, power) - 1;
    const std::vector<double> timesUs = simulate(sizes, slower);
    for (std::size_t i = 0; i < timesUs.size(); ++i) {
      const double share = std::clamp((timesUs[i] / sweep.timesUs[places[i]] - 1) / step, 0.0, 1.0);
      if (wanted == kNearSlowdown) found[i].share = share;
      found[i].curvature =
          std::max(share - found[i].share, 0.0) * step / std::pow(kFarSlowdown - kNearSlowdown, 2);
    }
    if (power > 0) break;
  }
  return found;
}

}  // namespace

LinearRun Linearise(const SimulatedSweep& sweep, const SizeSimulator& simulate) {
  const MeasuredSweep& measured = sweep.measured;
  LinearRun run{sweep.profile};
  std::vector<std::size_t> probed;
  for (std::size_t i = 0; i < measured.sizes.size(); ++i) {
    if (measured.sizes[i] > kMostProbedBytes / measured.ranks) continue;
    probed.push_back(i);
    run.points.push_back({measured.sizes[i], measured.timesUs[i], sweep.timesUs[i],
                          std::vector<Sensitivity>(kPriors)});
  }
  for (std::size_t prior = 0; prior < kPriors; ++prior) {
    const HardwareConstant& constant = ConstantOfPrior(prior);
    std::vector<LinearPoint*> points;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < probed.size(); ++i) {
      if (!MayMatter(constant.key, sweep.algorithms[probed[i]], sweep.spansServers)) continue;
      points.push_back(&run.points[i]);
      places.push_back(probed[i]);
    }
    const std::vector<Sensitivity> found = ProbeConstant(constant, sweep, places, simulate);
    for (std::size_t i = 0; i < found.size(); ++i) points[i]->sensitivities[prior] = found[i];
  }
  AddLargeSizes(sweep, probed, run);
  return run;
}

namespace {

/// A constant that is less than a tenth of every time is not measured by them.
bool Shows(const LinearRun& run, std::size_t prior) {
  return std::ranges::any_of(run.points, [&](const LinearPoint& point) {
    return point.sensitivities[prior].share >= 0.1;
  });
}

}  // namespace

StockFit::StockFit(const std::vector<LinearRun>& runs, std::optional<std::size_t> leftOut)
    : m_values((kGenerations + 1) * kPriors), m_isShown(kGenerations * kPriors) {
  constexpr int kRounds = 40;
  constexpr double kLongestStep = 0.3;
  for (std::size_t i = 0; i < m_isShown.size(); ++i) {
    m_values[i] = UsualLogarithm(i / kPriors, i % kPriors);
  }
  std::vector<const LinearRun*> fitted;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (i != leftOut) fitted.push_back(&runs[i]);
  }
  for (int round = 0; round < kRounds; ++round) {
    NormalEquations equations(m_values.size());
    AddPriors(m_values, equations);
    for (const LinearRun* run : fitted) AddRun(*run, m_values, equations);
    const std::vector<double> steps = std::move(equations).Solve();
    double longest = kLongestStep;
    for (const double step : steps) longest = std::max(longest, std::abs(step));
    for (std::size_t i = 0; i < steps.size(); ++i) m_values[i] += steps[i] * kLongestStep / longest;
  }
  for (const LinearRun* run : fitted) {
    for (std::size_t prior = 0; prior < kPriors; ++prior) {
      if (Shows(*run, prior)) m_isShown[PlaceOf(run->profile.generation, prior)] = true;
    }
  }
}

HardwareProfile StockFit::Apply(HardwareProfile profile) const {
  for (std::size_t prior = 0; prior < kPriors; ++prior) {
    SetFittedValue(ConstantOfPrior(prior), std::exp(m_values[PlaceOf(profile.generation, prior)]),
                   profile);
  }
  return profile;
}

std::string StockFit::Format(const HardwareProfile& profile) const {
  const HardwareProfile fitted = Apply(profile);
  std::map<std::string, std::string> sources;
  for (std::size_t prior = 0; prior < kPriors; ++prior) {
    const HardwareConstant& constant = ConstantOfPrior(prior);
    std::string& source = sources[std::string(constant.key)];
    source = m_isShown[PlaceOf(profile.generation, prior)] ? "fitted" : "borrowed";
    const auto generation = static_cast<std::size_t>(profile.generation);
    if (fitted.*constant.value <= kConstantPriors.at(prior).least.at(generation)) {
      source = "at its lower bound";
    }
  }
  return fmt::format(
      "# By railyard validate, for the {}. \"fitted\" marks what nccl-tests runs of its\n"
      "# generation show, and \"borrowed\" what follows the other generations and NCCL's tuner.\n"
      "# docs/collectives.md gives the sources of the rest.\n\n{}",
      ToUpper(profile.name), FormatHardwareProfile(fitted, sources));
}

}  // namespace railyard
