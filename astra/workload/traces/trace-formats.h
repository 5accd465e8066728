#pragma once

#include <algorithm>
#include <filesystem>
#include <span>
#include <string_view>

#include "astra/workload/traces/rank-trace.h"
#include "astra/workload/traces/trace-input.h"
#include "common/log.h"

namespace railyard {

/// What times the compute entries that record a shape and no duration. The defaults are the peaks
/// in NVIDIA's data sheet of the A100 SXM 80GB: dense 16-bit tensor operations, and HBM2e.
struct GpuSpeed {
  double flopsPerSecond = 312e12;
  double memoryBytesPerSecond = 2039e9;

  /// The roofline: the longer of the arithmetic and of moving the operands.
  double Seconds(double flops, double bytes) const {
    return std::max(flops / flopsPerSecond, bytes / memoryBytesPerSecond);
  }
};

struct TraceReading {
  TraceInput& input;
  const GpuSpeed& gpu;
  Log& log;
  RankTrace& trace;

  /// Warns of a name that it does not know, and marks the entry as not simulated.
  void SetOperation(std::string_view name, TraceEntry& entry, TraceBuilder& builder) const;
  /// Throws InputError if `records`, with the trace's lists and texts, are more than a file may
  /// hold.
  void ExpectRoomFor(std::uint64_t records) const;
};

struct TraceFormat {
  /// As --trace-type names it.
  std::string_view name;
  std::string_view description;
  /// By the first block of a file.
  bool (*recognises)(std::string_view head);
  void (*read)(const TraceReading& reading);
};

TraceFormat ParamTraceFormat();
TraceFormat ExecutionTraceFormat();
TraceFormat KinetoTraceFormat();
TraceFormat ChakraTraceFormat();

std::span<const TraceFormat> TraceFormats();

/// From the first character that is neither a space nor in a comment.
std::string_view AfterJsonComments(std::string_view text);
/// Whether a file starts as text, and with `bracket`.
bool StartsAsJson(std::string_view head, char bracket);
/// The same for an object, one of whose first keys is among `keys`.
bool StartsAsJsonObject(std::string_view head, std::initializer_list<std::string_view> keys);

/// Reads a plain or gzipped file in any of the formats. Throws InputError if it cannot. Splits may
/// hold kCutShare.
RankTrace ReadRankTrace(const std::filesystem::path& path, const GpuSpeed& gpu, Log& log);

}  // namespace railyard
