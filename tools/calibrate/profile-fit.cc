#include "tools/calibrate/profile-fit.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>

#include "common/percentile.h"
#include "common/words.h"
#include "tools/calibrate/bounded-fit.h"
#include "tools/calibrate/fitted-constant.h"

namespace railyard {
namespace {

/// A latency or a rate further than this from the starting profile's would be standing in for
/// something else, such as a wrong topology.
constexpr double kMostFactor = 4;
/// The link's protocol fixes a packet's overhead to within one of these.
constexpr double kNvlinkFlitBytes = 16;

FitParameter FitParameterOf(const HardwareConstant& constant, const HardwareProfile& start) {
  const double offset = FitOffsetOf(constant);
  const double value = FittedValueOf(constant, start);
  const bool isPacket = offset > 0;
  return {
      value,
      std::max(isPacket ? value - kNvlinkFlitBytes : value / kMostFactor, constant.least + offset),
      std::min(isPacket ? value + kNvlinkFlitBytes : value * kMostFactor, constant.most + offset)};
}

HardwareProfile WithValues(HardwareProfile profile, const std::vector<HardwareConstant>& constants,
                           const std::vector<double>& values) {
  for (std::size_t i = 0; i < constants.size(); ++i) {
    SetFittedValue(constants[i], values[i], profile);
  }
  return profile;
}

/// For each sweep and size, simulated over measured.
using TimeRatios = std::vector<std::vector<double>>;

/// Simulates the sweeps once for each profile, however often it is asked for.
class ProfileTrials {
 public:
  ProfileTrials(const std::vector<MeasuredSweep>& sweeps, const SweepSimulator& simulate)
      : m_sweeps(sweeps), m_simulate(simulate) {}

  const TimeRatios& RatiosWith(const HardwareProfile& profile) {
    std::vector<double> values;
    for (const HardwareConstant& constant : HardwareConstants()) {
      values.push_back(profile.*constant.value);
    }
    const auto [trial, isNew] = m_trials.try_emplace(std::move(values));
    if (!isNew) return trial->second;
    for (const MeasuredSweep& sweep : m_sweeps) {
      std::vector<double>& ratios = trial->second.emplace_back(m_simulate(sweep, profile));
      for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] /= sweep.timesUs[i];
    }
    return trial->second;
  }

 private:
  const std::vector<MeasuredSweep>& m_sweeps;
  const SweepSimulator& m_simulate;
  std::map<std::vector<double>, TimeRatios> m_trials;
};

std::vector<std::vector<double>> ErrorsOf(TimeRatios ratios) {
  for (std::vector<double>& ofSweep : ratios) {
    for (double& ratio : ofSweep) ratio = std::abs(ratio - 1);
  }
  return ratios;
}

std::vector<double> OfAllSweeps(const std::vector<std::vector<double>>& bySweep) {
  std::vector<double> all;
  for (const std::vector<double>& own : bySweep) all.insert(all.end(), own.begin(), own.end());
  return all;
}

double PercentAt(const std::vector<double>& errors, double percentile) {
  return 100 * PercentileOfUnsorted(errors, percentile);
}

std::string ErrorColumns(const std::vector<double>& before, const std::vector<double>& after) {
  return fmt::format("{:>6} {:>7.1f}% {:>6.1f}% {:>7.1f}% {:>6.1f}%", before.size(),
                     PercentAt(before, 50), PercentAt(after, 50), PercentAt(before, 100),
                     PercentAt(after, 100));
}

}  // namespace

ProfileFit FitProfile(const HardwareProfile& start, const std::set<std::string_view>& held,
                      const std::vector<MeasuredSweep>& sweeps, const SweepSimulator& simulate) {
  std::vector<HardwareConstant> constants;
  std::vector<FitParameter> parameters;
  for (const HardwareConstant& constant : HardwareConstants()) {
    const FitParameter parameter = FitParameterOf(constant, start);
    if (!constant.isFitted || held.contains(constant.key) || parameter.start == 0) continue;
    constants.push_back(constant);
    parameters.push_back(parameter);
  }
  ProfileTrials trials(sweeps, simulate);
  const FitResult result = FitWithinBounds(parameters, [&](const std::vector<double>& values) {
    std::vector<double> residuals =
        OfAllSweeps(trials.RatiosWith(WithValues(start, constants, values)));
    for (double& residual : residuals) residual = std::log(residual);
    return residuals;
  });

  ProfileFit fit{.before = start, .after = WithValues(start, constants, result.values)};
  for (std::size_t i = 0; i < constants.size(); ++i) {
    if (!result.identified[i]) continue;
    fit.fitted.insert(constants[i].key);
    const double value = result.values[i];
    if (value < parameters[i].least * 1.001 || value > parameters[i].most / 1.001) {
      fit.atBound.insert(constants[i].key);
    }
  }
  fit.errorsBefore = ErrorsOf(trials.RatiosWith(fit.before));
  fit.errorsAfter = ErrorsOf(trials.RatiosWith(fit.after));
  return fit;
}

std::string DescribeFit(const ProfileFit& fit, const std::vector<MeasuredSweep>& sweeps) {
  constexpr std::string_view kRun = "{:<15}{:>6}  {:<23}{}  {}\n";
  std::string text = fmt::format("{:>69}{:>17}\n", "median error", "worst error");
  text += fmt::format(kRun, "collective", "ranks", "sizes",
                      "points   before   after   before   after", "log");
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    const MeasuredSweep& sweep = sweeps[i];
    text += fmt::format(kRun, NameOf(sweep.kind), sweep.ranks,
                        FormatBytes(sweep.sizes.front()) + " to " + FormatBytes(sweep.sizes.back()),
                        ErrorColumns(fit.errorsBefore[i], fit.errorsAfter[i]),
                        fmt::format("{}:{}", sweep.where.source, sweep.where.line));
  }
  text += fmt::format("{:<46}{}\n\n{:<26}{:>9}{:>9}\n", "all",
                      ErrorColumns(OfAllSweeps(fit.errorsBefore), OfAllSweeps(fit.errorsAfter)),
                      "constant", "before", "after");
  for (const HardwareConstant& constant : HardwareConstants()) {
    if (!constant.isFitted) continue;
    text += fmt::format("{:<26}{:>9g}", constant.key, fit.before.*constant.value);
    text += fit.fitted.contains(constant.key)
                ? fmt::format("{:>9g}{}\n", fit.after.*constant.value,
                              fit.atBound.contains(constant.key) ? "  at its bound" : "")
                : "     kept\n";
  }
  return text + "\nA constant is kept if --set gives it, or if these runs do not determine it.\n";
}

std::string FormatFittedProfile(const ProfileFit& fit, const std::vector<MeasuredSweep>& sweeps) {
  std::set<std::string> logs;
  for (const MeasuredSweep& sweep : sweeps) {
    logs.insert(std::filesystem::path(sweep.where.source).filename().string());
  }
  const std::string fitted = fmt::format("fitted to {}", fmt::join(logs, ", "));
  std::map<std::string, std::string> sources;
  for (const HardwareConstant& constant : HardwareConstants()) {
    std::string& source = sources[std::string(constant.key)];
    source = fit.fitted.contains(constant.key) ? fitted : "kept from " + fit.before.name;
    if (fit.atBound.contains(constant.key)) source += "; at its bound";
  }
  const std::vector<double> after = OfAllSweeps(fit.errorsAfter);
  return fmt::format(
      "# By railyard calibrate, from {}. The median error over {} points went from {:.1f}% to "
      "{:.1f}%.\n\n{}",
      fit.before.name, after.size(), PercentAt(OfAllSweeps(fit.errorsBefore), 50),
      PercentAt(after, 50), FormatHardwareProfile(fit.after, sources));
}

}  // namespace railyard
