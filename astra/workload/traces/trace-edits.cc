#include "astra/workload/traces/trace-edits.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

namespace railyard {
namespace {

std::int64_t Rescale(std::int64_t bytes, const TraceEntry& entry, std::uint32_t from,
                     std::uint32_t to) {
  if (bytes == kNotRecorded) return bytes;
  return bytes / entry.elementBytes / from * to * entry.elementBytes;
}

/// Keeps the shares of the first `ranks`. A split that is too short becomes even.
void ShrinkSplit(ListRange& split, std::int64_t& bytes, const RankTrace& trace,
                 std::uint32_t ranks) {
  split.size = split.size < ranks ? 0 : ranks;
  const auto shares = trace.List(split);
  if (shares.empty()) return;
  bytes =
      static_cast<std::int64_t>(std::accumulate(shares.begin(), shares.end(), std::uint64_t{0}));
}

void ShrinkCollective(TraceEntry& entry, const RankTrace& trace, std::uint32_t recordedRanks,
                      std::uint32_t ranks) {
  std::uint32_t from = ranks;
  for (const std::uint32_t size :
       {recordedRanks, entry.outSplit.size, entry.inSplit.size, trace.groups[entry.group].size}) {
    if (size != 0) from = size;
  }
  if (entry.root >= ranks) entry.root = 0;
  if (from == ranks) return;
  entry.inBytes = Rescale(entry.inBytes, entry, from, ranks);
  entry.outBytes = entry.operation->Is(CollectiveKind::AllGather)
                       ? entry.inBytes * ranks
                       : Rescale(entry.outBytes, entry, from, ranks);
  ShrinkSplit(entry.inSplit, entry.inBytes, trace, ranks);
  ShrinkSplit(entry.outSplit, entry.outBytes, trace, ranks);
}

}  // namespace

void KeepFirstEntries(RankTrace& trace, std::uint64_t count) {
  std::size_t kept = 0;
  for (; kept < trace.entries.size() && count > 0; ++kept) {
    if (!trace.hasDependencies || trace.entries[kept].operation->Communicates()) --count;
  }
  trace.entries.resize(kept);
}

void KeepOperations(RankTrace& trace, const std::set<const TraceOperation*>& allowed) {
  TraceBuilder builder(trace);
  for (TraceEntry& entry : trace.entries) {
    if (entry.operation == &kComputeOperation || allowed.contains(entry.operation)) continue;
    if (entry.operation->Communicates()) builder.SetUnsimulated(entry, entry.operation->name);
    entry.operation = &kNoOperation;
  }
}

void ShrinkTraces(TraceSet& set, std::uint32_t ranks, Log& log) {
  const std::uint32_t recordedRanks = set.RecordedRanks();
  while (set.traces.size() > 1 && *set.traces.back().rank >= ranks) set.traces.pop_back();
  for (RankTrace& trace : set.traces) {
    TraceBuilder builder(trace);
    const bool peersShift = set.shared && !trace.servesAllRanks;
    for (TraceEntry& entry : trace.entries) {
      if (entry.operation->kind == EntryKind::Collective) {
        ShrinkCollective(entry, trace, recordedRanks, ranks);
      } else if (entry.operation->IsPointToPoint() && !peersShift && entry.peer != kNoRank &&
                 entry.peer >= ranks) {
        log.Warn(fmt::format("messages to and from ranks above {} are left out", ranks - 1));
        builder.SetUnsimulated(entry, "messages with the ranks that are left out");
        entry.operation = &kNoOperation;
      }
      entry.group = 0;
    }
    trace.groups = {{.name = trace.groups[0].name}};
    trace.worldSize = ranks;
  }
}

}  // namespace railyard
