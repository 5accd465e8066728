#include "astra/system/obstacles.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

namespace railyard {
namespace {

// With the cause, these make a dozen lines.
constexpr std::size_t kMostTransferLines = 6;
constexpr std::size_t kMostAbsenceLines = 4;
constexpr std::size_t kMostComputeLines = 1;
/// Ranks in processes of their own have these instead of the first two kinds.
constexpr std::size_t kMostWaitLines = kMostTransferLines + kMostAbsenceLines;

bool IsLost(const StuckTransfer& stuck) {
  return !stuck.cause.empty();
}

std::string NameOfEndpoint(const Cluster& cluster, std::uint32_t endpoint) {
  if (endpoint < cluster.ranks) return fmt::format("rank {}", endpoint);
  const bool isLeaf = std::ranges::any_of(cluster.leavesOfRank, [&](const auto& leaves) {
    return std::ranges::binary_search(leaves, endpoint);
  });
  return fmt::format("{} {}", isLeaf ? "switch" : "NVSwitch", endpoint);
}

/// The lost transfers must come first.
std::string DescribeCause(const Standstill& standstill) {
  if (standstill.end == RunEnd::StopTime) return "the stop time came";
  if (standstill.end == RunEnd::Interrupted) return "the run was interrupted";
  const std::vector<StuckTransfer>& stuck = standstill.undelivered;
  if (stuck.empty()) return "the ranks are deadlocked";
  if (!IsLost(stuck.front())) return "the network stopped delivering";
  const auto lost = std::count_if(stuck.begin(), stuck.end(), IsLost);
  return fmt::format("{} {} cannot arrive ({})", lost, lost == 1 ? "chunk" : "chunks",
                     stuck.front().cause);
}

void DescribeTransfers(const TaskGraph& graph, const Cluster& cluster,
                       const std::vector<StuckTransfer>& undelivered,
                       std::vector<std::string>& lines) {
  std::set<std::uint32_t> receivers;
  for (const StuckTransfer& stuck : undelivered) {
    const Transfer& transfer = stuck.transfer;
    if (receivers.size() == kMostTransferLines) return;
    if (!receivers.insert(transfer.to).second) continue;
    lines.push_back(fmt::format(
        "{} waits in {} for {} from {} (channel {}, step {}): {}",
        NameOfEndpoint(cluster, transfer.to), graph.Describe(transfer.operation),
        FormatBytes(transfer.chunk.bytes), NameOfEndpoint(cluster, transfer.from),
        transfer.chunk.channel, transfer.chunk.step, IsLost(stuck) ? stuck.cause : "under way"));
  }
}

}  // namespace

std::vector<std::string> DescribeObstacles(const TaskGraph& graph, const Cluster& cluster,
                                           Standstill standstill) {
  std::stable_partition(standstill.undelivered.begin(), standstill.undelivered.end(), IsLost);
  standstill.absences.resize(std::min(standstill.absences.size(), kMostAbsenceLines));
  standstill.waits.resize(std::min(standstill.waits.size(), kMostWaitLines));
  standstill.computingRanks.resize(std::min(standstill.computingRanks.size(), kMostComputeLines));

  std::vector<std::string> lines = {fmt::format(
      "{}; at {}, {} of {} ranks had not finished", DescribeCause(standstill),
      FormatDuration(standstill.time), standstill.unfinishedRanks, graph.WorkingRanks())};
  DescribeTransfers(graph, cluster, standstill.undelivered, lines);
  for (const Absence& absence : standstill.absences) {
    lines.push_back(fmt::format("rank {} waits in {} for rank {}, which has not started it",
                                absence.waitingRank, graph.Describe(absence.operation),
                                absence.absentRank));
  }
  for (const Wait& wait : standstill.waits) {
    lines.push_back(fmt::format("rank {} waits in {}", wait.rank, graph.Describe(wait.operation)));
  }
  for (const std::uint32_t rank : standstill.computingRanks) {
    lines.push_back(fmt::format("rank {} is still computing", rank));
  }
  return lines;
}

}  // namespace railyard
