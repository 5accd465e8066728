#include "astra/system/work-limits.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "astra/workload/flow-stream.h"
#include "common/error.h"

namespace railyard {
namespace {

/// Its plan looks at every pair of ranks, of which these are 268 million.
constexpr std::size_t kMostRanksOfAnAllToAll = 16'384;
constexpr double kMostBytesOfARun = 1e18;

std::size_t LargestGroupOf(const GroupSet& set) {
  std::size_t largest = 0;
  for (std::uint32_t group = 0; group < set.GroupCount(); ++group)
    largest = std::max(largest, set.Members(group).size());
  return largest;
}

}  // namespace

void RequireWithinLimits(const TaskGraph& graph) {
  std::vector<bool> isChecked(graph.groupSets.size());
  double bytes = 0;
  for (std::uint32_t index = 0; index < graph.operations.size(); ++index) {
    const Operation& operation = graph.operations[index];
    if (!operation.Runs()) continue;
    if (operation.bytes > kMostTransferBytes) {
      throw InputError(fmt::format("{} is of {}, expected at most {}", graph.Describe(index),
                                   FormatBytes(operation.bytes), FormatBytes(kMostTransferBytes)));
    }
    const GroupSet& set = graph.groupSets[operation.groupSet];
    bytes += static_cast<double>(operation.bytes) * set.RankCount();
    if (operation.kind != CollectiveKind::AllToAll || isChecked[operation.groupSet]) continue;
    isChecked[operation.groupSet] = true;
    if (const std::size_t ranks = LargestGroupOf(set); ranks > kMostRanksOfAnAllToAll) {
      throw InputError(fmt::format("{} is among {} ranks, expected at most {} in an all-to-all",
                                   graph.Describe(index), ranks, kMostRanksOfAnAllToAll));
    }
  }
  if (bytes > kMostBytesOfARun) {
    throw InputError(
        fmt::format("the ranks move {:.3g} EB over all jobs and iterations, expected at most 1 EB",
                    bytes / kMostBytesOfARun));
  }
}

}  // namespace railyard
