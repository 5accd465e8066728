#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/calibrate/nccl-tests-log.h"

namespace railyard {

/// From this size on, a collective's time is mostly bandwidth and not latency.
inline constexpr std::uint64_t kLeastLargeBytes = 16U << 20U;

/// A run of nccl-tests, with all that it takes to simulate it.
struct MeasuredSweep {
  Location where;
  CollectiveKind kind = CollectiveKind::AllReduce;
  std::uint32_t ranks = 0;
  /// 0 if the log does not say.
  std::uint32_t ranksPerHost = 0;
  std::map<std::string, std::string> variables;
  /// Timed back to back; without it, as many as nccl-tests times by default.
  std::optional<std::uint32_t> iterations;
  /// Ascending, and a time for each.
  std::vector<std::uint64_t> sizes;
  std::vector<double> timesUs;
};

/// What the user says of runs whose logs do not.
struct SweepHints {
  std::optional<CollectiveKind> kind;
  std::optional<std::uint32_t> ranks;
  /// Without it, the sizes end where a fit would become slow.
  std::optional<std::uint64_t> mostBytes;
};

/// The runs that can be simulated, each with about one size for each power of two. Throws
/// InputError if there is none, or if a run's collective or ranks are unknown or contradict its
/// rows.
std::vector<MeasuredSweep> ChooseSweeps(const std::vector<LoggedRun>& runs, const SweepHints& hints,
                                        Log& log);

/// The stock profile for the runs' GPU; empty if they name none. Throws InputError if they name
/// several, or if `mustBeKnown` and there is no such profile.
std::string ProfileNameOf(const std::vector<LoggedRun>& runs, bool mustBeKnown);

/// "h100" for "NVIDIA H100 80GB HBM3"; empty if no stock profile is for the device.
std::string StockProfileNamedIn(std::string_view device);

}  // namespace railyard
