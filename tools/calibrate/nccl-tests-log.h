#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/collective-kind.h"
#include "common/error.h"
#include "common/log.h"

namespace railyard {

/// One run of one of the nccl-tests programs, as far as its output tells.
struct LoggedRun {
  struct Row {
    std::uint64_t bytes = 0;
    /// Out of place.
    double timeUs = 0;
    double algbw = 0;
    double busbw = 0;
  };

  /// Its first row.
  Location where;
  /// Such as "all_reduce_perf"; empty if the output does not say.
  std::string program;
  /// By the program's name, or else the file's.
  std::optional<CollectiveKind> kind;
  /// 0 without a list of devices.
  std::uint32_t ranks = 0;
  std::uint32_t ranksPerHost = 0;
  /// Such as "NVIDIA H100 80GB HBM3".
  std::string device;
  std::uint32_t gpusPerThread = 1;
  /// The timed iterations that ran back to back, if the output says.
  std::optional<std::uint32_t> iterations;
  /// Each iteration was a group of several collectives.
  bool aggregates = false;
  /// The ranks were split into groups that ran side by side.
  bool split = false;
  /// The NCCL_* variables that the output, or a command in it, shows.
  std::map<std::string, std::string> variables;
  /// Without those of size 0.
  std::vector<Row> rows;
};

/// The collective in a name such as "all_reduce_perf" or "h100-AllGather.log".
std::optional<CollectiveKind> CollectiveNamedIn(std::string_view text);

/// Reads any of the column layouts, amid other programs' lines and launchers' tags. Throws
/// InputError if the file has no results.
std::vector<LoggedRun> ReadNcclTestsLog(const std::filesystem::path& path, Log& log);

}  // namespace railyard
