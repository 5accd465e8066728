#include "tools/calibrate/measured-sweep.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "astra/collectives/nccl/hardware-profile.h"
#include "common/percentile.h"
#include "common/words.h"

namespace railyard {
namespace {

/// Smaller sizes all take the same time.
constexpr std::uint64_t kLeastTellingBytes = 1U << 10U;
/// Below this, a thread that drives several GPUs mostly measures its own launches.
constexpr std::uint64_t kLeastBytesOfSharedThread = 64U << 20U;
/// Bytes times ranks in one simulation of all the sweeps, which then takes about a second.
constexpr double kAffordableBytes = 16e9;
/// A step between two ranks costs about as much to simulate as moving this much.
constexpr double kBytesOfAStep = 64e3;

/// Bus over algorithm bandwidth, if the row has the digits to tell.
std::optional<double> BusFactorShown(const LoggedRun& run) {
  const auto slower = [](const auto& a, const auto& b) { return a.algbw < b.algbw; };
  const LoggedRun::Row& row = *std::max_element(run.rows.begin(), run.rows.end(), slower);
  return row.algbw < 2 ? std::nullopt : std::optional(row.busbw / row.algbw);
}

MeasuredSweep IdentifySweep(const LoggedRun& run, const SweepHints& hints) {
  const std::optional<double> factor = BusFactorShown(run);
  std::optional<CollectiveKind> kind = run.kind;
  if (run.program.empty() && hints.kind) kind = hints.kind;
  if (!kind && factor > 1.1) kind = CollectiveKind::AllReduce;
  if (!kind) {
    throw InputError(run.where,
                     "the collective is not named; expected it in the output, in the "
                     "file's name, or as --collective");
  }
  const std::uint32_t ranks = run.ranks > 0 ? run.ranks : hints.ranks.value_or(0);
  if (ranks == 0) {
    throw InputError(run.where, "no devices are listed; expected their Rank lines, or --ranks");
  }
  if (factor && std::abs(*factor - BusFactor(*kind, ranks)) > 0.02) {
    throw InputError(run.where,
                     fmt::format("busbw is {:.3f} times algbw, expected {:.3f} for {} on {} ranks; "
                                 "the collective or the list of devices is wrong",
                                 *factor, BusFactor(*kind, ranks), NameOf(*kind), ranks));
  }
  return {run.where, *kind, ranks, run.ranksPerHost, run.variables, run.iterations};
}

/// A size that was measured more than once gets its median time.
void ChooseSizes(const LoggedRun& run, const SweepHints& hints, double budgetBytes,
                 MeasuredSweep& sweep) {
  std::map<std::uint64_t, std::vector<double>> timesOfSize;
  for (const LoggedRun::Row& row : run.rows) timesOfSize[row.bytes].push_back(row.timeUs);
  const std::uint64_t least = run.gpusPerThread > 1
                                  ? kLeastBytesOfSharedThread
                                  : std::min(kLeastTellingBytes, timesOfSize.rbegin()->first);
  for (const auto& [bytes, times] : timesOfSize) {
    if (bytes < least || (!sweep.sizes.empty() && bytes < sweep.sizes.back() * 19 / 10)) continue;
    budgetBytes -= sweep.ranks * (static_cast<double>(bytes) + sweep.ranks * kBytesOfAStep);
    if (hints.mostBytes ? bytes > *hints.mostBytes : budgetBytes < 0 && !sweep.sizes.empty()) break;
    sweep.sizes.push_back(bytes);
    sweep.timesUs.push_back(PercentileOfUnsorted(times, 50));
  }
}

std::string ObstacleToSimulating(const LoggedRun& run) {
  if (run.split) return "its ranks were split into groups";
  if (run.aggregates) return "its collectives were aggregated (-m)";
  if (run.ranks == 1) return "it has one rank";
  if (!run.kind && !run.program.empty()) return run.program + " cannot be simulated";
  return "";
}

}  // namespace

std::vector<MeasuredSweep> ChooseSweeps(const std::vector<LoggedRun>& runs, const SweepHints& hints,
                                        Log& log) {
  std::vector<MeasuredSweep> sweeps;
  for (const LoggedRun& run : runs) {
    if (const std::string obstacle = ObstacleToSimulating(run); !obstacle.empty()) {
      log.Warn(run.where.Say("the run is left out: " + obstacle));
      continue;
    }
    MeasuredSweep sweep = IdentifySweep(run, hints);
    ChooseSizes(run, hints, kAffordableBytes / static_cast<double>(runs.size()), sweep);
    if (run.gpusPerThread > 1) {
      log.Warn(
          run.where.Say("one thread drove several GPUs, so sizes below 64 MiB show its "
                        "launches and are left out"));
    }
    if (sweep.sizes.empty()) {
      log.Warn(run.where.Say("the run is left out: it has no size in range"));
    } else {
      sweeps.push_back(std::move(sweep));
    }
  }
  if (sweeps.empty()) throw InputError("no run is left to fit");
  return sweeps;
}

std::string StockProfileNamedIn(std::string_view device) {
  const std::string text = ToLower(device);
  std::string name = text.find("a800") == std::string::npos ? "" : "a100";
  for (const std::string& stock : StockProfileNames()) {
    if (text.find(stock) != std::string::npos && stock.size() > name.size()) name = stock;
  }
  return name;
}

std::string ProfileNameOf(const std::vector<LoggedRun>& runs, bool mustBeKnown) {
  std::string found;
  for (const LoggedRun& run : runs) {
    if (run.device.empty()) continue;
    const std::string name = StockProfileNamedIn(run.device);
    if (name.empty() && mustBeKnown) {
      throw InputError(run.where, fmt::format("no stock profile is for the {}; expected --hardware "
                                              "with the nearest, of {}",
                                              run.device, JoinAsList(StockProfileNames(), "and")));
    }
    if (!found.empty() && name != found) {
      throw InputError(run.where, fmt::format("the GPU is the {}, expected the {} of the runs "
                                              "before: a profile is for one GPU",
                                              run.device, found));
    }
    found = name;
  }
  return found;
}

}  // namespace railyard
