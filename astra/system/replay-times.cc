#include "astra/system/replay-times.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace railyard {
namespace {

constexpr std::string_view kUnsimulated = "unsimulated";

std::optional<std::int64_t> IfRecorded(std::int64_t value) {
  return value == kNotRecorded ? std::nullopt : std::optional(value);
}

TraceSizes SizesOf(const RankTrace& trace) {
  TraceSizes sizes{.source = trace.source};
  std::vector<OperationSizes>& operations = sizes.operations;
  for (const TraceEntry& entry : trace.entries) {
    const TraceOperation& operation = *entry.operation;
    if (!trace.hasDependencies || operation.Communicates()) ++sizes.entries;
    if (&operation == &kNoOperation) continue;
    const std::string_view name = entry.isUnsimulated ? kUnsimulated : operation.name;
    auto same = std::ranges::find(operations, name, &OperationSizes::name);
    if (same == operations.end()) same = operations.insert(same, {.name = name});
    ++same->count;
    if (!operation.HasSize()) continue;
    same->inBytes.push_back(static_cast<double>(entry.inBytes));
    if (entry.outBytes != kNotRecorded)
      same->outBytes.push_back(static_cast<double>(entry.outBytes));
  }
  for (OperationSizes& operation : operations) {
    std::ranges::sort(operation.inBytes);
    std::ranges::sort(operation.outBytes);
  }
  return sizes;
}

/// Of a trace that records when each entry ran.
std::optional<Picoseconds> RecordedSpanOf(const RankTrace& trace) {
  if (!trace.hasDependencies || trace.entries.empty()) return std::nullopt;
  Picoseconds end = 0;
  for (const TraceEntry& entry : trace.entries) {
    if (entry.operation == &kNoOperation) continue;
    if (entry.startNs == kNotRecorded) return std::nullopt;
    end = std::max(end, entry.startNs * kNanosecond + entry.duration);
  }
  return end;
}

std::vector<UnsimulatedRecord::Source> UnsimulatedSources(const ReplayGraph& replay) {
  using Source = UnsimulatedRecord::Source;
  const auto isMore = [](const Source& a, const Source& b) {
    return std::tie(a.recorded, a.calls) > std::tie(b.recorded, b.calls);
  };
  std::set<const RankTrace*> seen;
  std::map<std::string_view, Source> most;
  for (const RankPart& part : replay.matched.parts) {
    if (!seen.insert(part.trace).second) continue;
    std::map<std::string_view, Source> own;
    for (const TraceEntry& entry : part.trace->entries) {
      if (!entry.isUnsimulated) continue;
      Source& source = own[part.trace->Text(entry.type)];
      ++source.calls;
      source.recorded =
          std::min(source.recorded + std::max<Picoseconds>(entry.duration, 0), kClockRange);
    }
    for (const auto& [name, source] : own) {
      if (isMore(source, most[name])) most[name] = source;
    }
  }
  const std::uint32_t passes = replay.order.replays;
  std::vector<Source> sources;
  sources.reserve(most.size());
  for (const auto& [name, source] : most) {
    sources.push_back({std::string(name), source.calls * passes,
                       std::min(source.recorded, kClockRange / passes) * passes});
  }
  std::ranges::stable_sort(sources, isMore);
  return sources;
}

}  // namespace

std::vector<TraceSizes> TabulateSizes(const TraceSet& set) {
  std::vector<TraceSizes> sizes;
  for (const RankTrace& trace : set.traces) {
    sizes.push_back(SizesOf(trace));
    if (!set.shared) sizes.back().rank = trace.rank;
  }
  return sizes;
}

ReplayTimes::ReplayTimes(const ReplayGraph& replay, const GraphResult& result)
    : m_replay(replay), m_result(result), m_lastEnds(replay.graph.operations.size()) {
  for (std::uint32_t rank = 0; rank < result.taskTimes.size(); ++rank) {
    const Program& program = replay.graph.ProgramOf(rank);
    for (TaskId task = 0; task < program.Size(); ++task) {
      if (program[task].task.kind != TaskKind::Collective) continue;
      Picoseconds& lastEnd = m_lastEnds[program[task].task.operation];
      lastEnd = std::max(lastEnd, result.taskTimes[rank][task].end.value_or(0));
    }
  }
}

JobRecord ReplayTimes::Job() const {
  JobRecord job = m_result.record;
  job.warmUp = job.time;
  for (std::uint32_t rank = 0; rank < m_result.taskTimes.size(); ++rank) {
    job.warmUp = std::min(job.warmUp, TimedStartOf(rank));
  }
  job.time -= job.warmUp;
  job.exposedCommunication -= job.warmUp;
  if (m_replay.order.warmUp) job.exposedByGroup.clear();
  for (ExposedRecord& exposed : job.exposedByGroup) exposed.group.insert(0, "group ");
  job.unsimulated.sources = UnsimulatedSources(m_replay);
  if (job.unsimulated.exposed > 0) {
    job.exposedByGroup.push_back({std::string(kUnsimulated), job.unsimulated.exposed});
  }
  std::erase_if(job.collectives, [&](auto& row) { return !m_replay.TimedSource(row.operation); });
  for (CollectiveRecord& row : job.collectives) {
    row.start -= job.warmUp;
    row.measured = IfRecorded(m_replay.TimedSource(row.operation)->measured);
  }
  std::ranges::stable_sort(job.collectives, {}, &CollectiveRecord::start);
  return job;
}

RankReplay ReplayTimes::OfRank(std::uint32_t rank) const {
  const std::uint32_t program = m_replay.graph.programOfRank[rank];
  const std::vector<TaskTimes>& times = m_result.taskTimes[rank];
  RankReplay replay{.rank = rank,
                    .time = times.back().end.value_or(m_result.record.time) - TimedStartOf(rank)};
  if (const auto span = RecordedSpanOf(*m_replay.matched.parts[program].trace)) {
    replay.measuredTime = *span * m_replay.order.replays;
  }
  for (const ReplayStep& step : m_replay.steps[program]) {
    if (step.pass >= m_replay.order.FirstTimedPass() && times[step.task].end) {
      replay.entries.push_back(Describe(step, rank));
    }
  }
  return replay;
}

ReplayedEntry ReplayTimes::Describe(const ReplayStep& step, std::uint32_t rank) const {
  const RankTrace& trace = *m_replay.matched.parts[m_replay.graph.programOfRank[rank]].trace;
  const TraceEntry& entry = *step.entry;
  const std::vector<TaskTimes>& times = m_result.taskTimes[rank];
  const bool isCompute = entry.operation->kind == EntryKind::Compute;
  const bool communicates = entry.operation->Communicates();
  const Picoseconds start =
      (isCompute || communicates ? times[step.task].start : times[step.previous].end).value_or(0);
  const Picoseconds latency = times[step.task].end.value_or(start) - start;
  ReplayedEntry replayed{
      .name = isCompute ? trace.Text(entry.type) : entry.operation->name,
      .isCompute = isCompute,
      .hasSize = entry.operation->HasSize(),
      .markers = trace.Text(entry.label),
      .dataType = trace.Text(entry.type),
      .elementBytes = entry.elementBytes,
      .inBytes = static_cast<std::uint64_t>(entry.inBytes),
      .outBytes = static_cast<std::uint64_t>(IfRecorded(entry.outBytes).value_or(entry.inBytes)),
      .inSplit = trace.List(entry.inSplit),
      .outSplit = trace.List(entry.outSplit),
      .request = trace.hasDependencies ? std::nullopt : IfRecorded(entry.request),
      .recordedStartNs = IfRecorded(entry.startNs),
      .replay = step.pass - m_replay.order.FirstTimedPass(),
      .start = start - TimedStartOf(rank),
      .latency = latency,
      .globalLatency = latency,
      .measured = isCompute ? std::nullopt : IfRecorded(entry.duration)};
  if (!communicates) return replayed;
  if (entry.group != 0) replayed.group = trace.groups[entry.group].name;
  replayed.globalLatency =
      m_lastEnds[m_replay.graph.ProgramOf(rank)[step.task].task.operation] - start;
  AddGroup(step, rank, replayed);
  return replayed;
}

void ReplayTimes::AddGroup(const ReplayStep& step, std::uint32_t rank,
                           ReplayedEntry& replayed) const {
  const TaskGraph& graph = m_replay.graph;
  const Operation& operation = graph.operations[graph.ProgramOf(rank)[step.task].task.operation];
  const GroupSet& group = graph.groupSets[operation.groupSet];
  if (operation.kind == CollectiveKind::SendReceive) {
    replayed.sender = group.Members(0)[0];
    replayed.receiver = group.Members(0)[1];
    return;
  }
  replayed.groupSize = group.RankCount();
  if (step.entry->operation->HasRoot()) replayed.root = group.Members(0)[operation.root];
  if (step.entry->outBytes != kNotRecorded) return;
  if (operation.kind == CollectiveKind::AllGather || operation.kind == CollectiveKind::Gather) {
    replayed.outBytes *= replayed.groupSize;
  } else if (HasShares(operation.kind) && operation.kind != CollectiveKind::AllToAll) {
    replayed.outBytes /= replayed.groupSize;
  }
}

Picoseconds ReplayTimes::TimedStartOf(std::uint32_t rank) const {
  const TaskId start = m_replay.timedStarts[m_replay.graph.programOfRank[rank]];
  return m_result.taskTimes[rank][start].end.value_or(m_result.record.time);
}

}  // namespace railyard
