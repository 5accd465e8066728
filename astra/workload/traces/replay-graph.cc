#include "astra/workload/traces/replay-graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "astra/workload/traces/replay-deadlock.h"

namespace railyard {
namespace {

void ExpectEveryRank(const TraceSet& set, const std::vector<std::uint32_t>& partOfRank) {
  const auto missing = std::find(partOfRank.begin(), partOfRank.end(), kNoRank);
  if (missing == partOfRank.end()) return;
  throw InputError({set.path},
                   fmt::format("rank {} has no trace, expected one for each of the {} ranks, or "
                               "--use-one-trace",
                               missing - partOfRank.begin(), partOfRank.size()));
}

void ExpectRoomForPasses(const ReplayGraph& replay) {
  constexpr std::uint64_t kMostEntries = 500'000'000;  // tasks are numbered in 32 bits
  std::uint64_t entries = 0;
  for (const RankPart& part : replay.matched.parts) entries += part.operations.size();
  if (entries * replay.order.Passes() > kMostEntries) {
    throw InputError(fmt::format("{} passes of {} entries are too many, expected at most {} in all",
                                 replay.order.Passes(), entries, kMostEntries));
  }
}

/// PARAM's "equal" policy: every pair gets the mean share, in whole elements.
void Rebalance(Operation& operation, std::uint32_t groupSize, std::uint32_t elementBytes) {
  std::vector<std::uint64_t>& shares = operation.shares;
  if (shares.empty()) return;
  const double elements = std::accumulate(shares.begin(), shares.end(), 0.0) / elementBytes;
  const auto mean = std::llround(elements / static_cast<double>(shares.size()));
  operation.bytes = static_cast<std::uint64_t>(mean) * elementBytes * groupSize;
  shares.clear();
}

Operation ToOperation(const MatchedOperation& matched, std::uint32_t groupSize,
                      const ReplayOptions& options) {
  const auto& [trace, entry, rank] = matched.first;
  const std::string_view label = trace->Text(entry->label);
  Operation operation{.name = std::string(label.empty() ? entry->operation->name : label),
                      .row = entry->position,
                      .kind = entry->operation->collective,
                      .bytes = matched.bytes,
                      .shares = matched.shares,
                      .groupSet = matched.group,
                      .root = entry->root,
                      .stream = kNoStream};
  if (options.rebalance) Rebalance(operation, groupSize, entry->elementBytes);
  return operation;
}

/// False if the operation stays as it is.
bool Quantise(Operation& operation, const RankEntry& source, std::uint32_t groupSize,
              const Quantisation& quantisation) {
  const TraceEntry& entry = *source.entry;
  if (!quantisation.IsOn() || !DataType{source.trace->Text(entry.type)}.IsFloat32()) return false;
  const auto outBytes = static_cast<std::uint64_t>(std::max<std::int64_t>(entry.outBytes, 0));
  return !quantisation.Spares(entry.operation->name, std::max(operation.bytes, outBytes)) &&
         quantisation.Shrink(operation, groupSize);
}

void AddOperations(ReplayGraph& replay, const ReplayOptions& options, std::uint32_t barriers) {
  TaskGraph& graph = replay.graph;
  const std::uint32_t firstTimed = options.order.FirstTimedPass();
  graph.operations.reserve(replay.matched.operations.size() * options.order.Passes() + barriers);
  for (std::uint32_t pass = 0; pass < options.order.Passes(); ++pass) {
    const std::string phase =
        pass < firstTimed ? "warm-up" : fmt::format("replay{}", pass - firstTimed);
    for (const MatchedOperation& matched : replay.matched.operations) {
      const std::uint32_t size = graph.groupSets[matched.group].RankCount();
      Operation& operation = graph.operations.emplace_back(ToOperation(matched, size, options));
      operation.phase = phase;
      if (Quantise(operation, matched.first, size, options.quantisation))
        replay.anyIsQuantised = true;
    }
  }
  if (barriers == 0) return;
  graph.operations.insert(graph.operations.end(), barriers,
                          {.name = "barrier",
                           .kind = CollectiveKind::Barrier,
                           .groupSet = static_cast<std::uint32_t>(graph.groupSets.size()),
                           .stream = kNoStream});
  graph.groupSets.push_back(GroupSet::Strided("barriers", options.ranks, options.ranks, 1));
}

void BuildTasks(ReplayGraph& replay, const ReplayOptions& options) {
  replay.graph = {.groupSets = replay.matched.groups, .programOfRank = replay.matched.partOfRank};
  replay.steps.clear();
  replay.timedStarts.clear();
  std::uint32_t barriers = 0;
  for (const RankPart& part : replay.matched.parts) {
    ReplayProgram built = BuildReplayProgram(replay.matched, part, replay.order);
    replay.graph.programs.push_back(std::move(built.program));
    replay.steps.push_back(std::move(built.steps));
    replay.timedStarts.push_back(built.timedStart);
    barriers = built.barriers;
  }
  AddOperations(replay, options, barriers);
}

}  // namespace

const MatchedOperation* ReplayGraph::TimedSource(std::uint32_t operation) const {
  const std::size_t count = matched.operations.size();
  if (operation < count * order.FirstTimedPass() || operation >= count * order.Passes()) {
    return nullptr;
  }
  return &matched.operations[operation % count];
}

ReplayGraph BuildReplayGraph(const TraceSet& set, const ReplayOptions& options) {
  ReplayGraph replay{.matched = MatchTraces(set, options.ranks), .order = options.order};
  ExpectEveryRank(set, replay.matched.partOfRank);
  ExpectRoomForPasses(replay);
  BuildTasks(replay, options);
  DeadlockFindings findings = SearchForDeadlock(replay);
  if (!findings.deadlock.empty() && replay.order.blocking) {
    // It may come of the waits that a blocking replay adds, which the program did not make.
    replay.order.messagesEndAtWaits = true;
    BuildTasks(replay, options);
    findings = SearchForDeadlock(replay);
  }
  if (!findings.deadlock.empty()) throw InputError(findings.deadlock);
  for (std::size_t pass = 0; pass < replay.order.Passes(); ++pass) {
    for (const std::uint32_t send : findings.bufferedSends) {
      replay.graph.operations[pass * replay.matched.operations.size() + send].isEager = true;
    }
  }
  return replay;
}

}  // namespace railyard
