#include "formats/simai/dimension-utilization.h"

#include <algorithm>
#include <string>

#include <fmt/core.h>

namespace railyard {
namespace {

constexpr Picoseconds kUtilizationPeriod = 10 * kMicrosecond;

double BusyPercent(const std::vector<Interval>& busy, Interval period) {
  auto interval = std::partition_point(
      busy.begin(), busy.end(), [&](const Interval& past) { return past.end <= period.begin; });
  Picoseconds time = 0;
  for (; interval != busy.end() && interval->begin < period.end; ++interval) {
    time += std::min(interval->end, period.end) - std::max(interval->begin, period.begin);
  }
  return static_cast<double>(time) / kUtilizationPeriod * 100;
}

}  // namespace

void WriteDimensionUtilization(CappedFile& file,
                               const std::vector<std::vector<Interval>>& busyQueues,
                               Picoseconds end) {
  const auto append = [&](const std::string& line) {
    OutputFile* const output = file.NextLine();
    if (output != nullptr) output->Write(line + '\n');
    return output != nullptr;
  };
  std::string header = " time (us) ,";
  for (std::size_t i = 1; i <= busyQueues.size(); ++i) header += fmt::format("dim{} util,", i);
  append(header);
  for (Picoseconds time = kUtilizationPeriod; time <= end; time += kUtilizationPeriod) {
    std::string line = fmt::format("{:.6f},", ToMicroseconds(time));
    for (const std::vector<Interval>& busy : busyQueues) {
      line += fmt::format("{:.6f},", BusyPercent(busy, {time - kUtilizationPeriod, time}));
    }
    if (!append(line)) return;
  }
  append(std::string(busyQueues.size(), ','));
}

}  // namespace railyard
