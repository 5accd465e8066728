#include "astra/workload/traces/replay-program.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

/// The communications that a rank has issued and not waited for.
class OutstandingRequests {
 public:
  void Add(const TraceEntry& entry, TaskId task) {
    m_tasks[task] = entry.request;
    if (entry.request != kNotRecorded) m_byRequest[entry.request].push_back(task);
    if (entry.completion == Completion::Batched) m_batch.push_back(task);
  }

  void CloseBatch(std::int64_t request) {
    std::vector<TaskId> batch = std::exchange(m_batch, {});
    if (request != kNotRecorded) m_byRequest[request] = std::move(batch);
  }

  /// As in PARAM: where the wait or all the requests have no id, the oldest.
  std::vector<TaskId> Take(std::int64_t request, bool idsAreOptional) {
    std::vector<TaskId> tasks;
    if (auto found = m_byRequest.extract(request)) {
      tasks = std::move(found.mapped());
    } else if (idsAreOptional && !m_tasks.empty() &&
               (request == kNotRecorded || m_tasks.begin()->second == kNotRecorded)) {
      tasks = {m_tasks.begin()->first};
    }
    for (const TaskId task : tasks) m_tasks.erase(task);
    return tasks;
  }

  std::vector<TaskId> TakeAll() {
    std::vector<TaskId> tasks;
    for (const auto& [task, request] : std::exchange(m_tasks, {})) tasks.push_back(task);
    m_byRequest = decltype(m_byRequest)();
    m_batch.clear();
    return tasks;
  }

 private:
  std::map<TaskId, std::int64_t> m_tasks;
  std::unordered_map<std::int64_t, std::vector<TaskId>> m_byRequest;
  std::vector<TaskId> m_batch;
};

/// The sends and receives whose request a later wait names, so that the program only posted them.
std::unordered_set<const TraceEntry*> AwaitedMessages(const RankTrace& trace) {
  std::unordered_set<const TraceEntry*> messages;
  std::unordered_set<std::int64_t> awaited;
  std::for_each(trace.entries.rbegin(), trace.entries.rend(), [&](const TraceEntry& entry) {
    if (entry.request == kNotRecorded) return;
    if (entry.operation->kind == EntryKind::Wait) awaited.insert(entry.request);
    if (entry.operation->IsPointToPoint() && awaited.contains(entry.request))
      messages.insert(&entry);
  });
  return messages;
}

class ReplayProgramBuilder {
 public:
  ReplayProgramBuilder(const MatchedTraces& matched, const RankPart& part, const ReplayOrder& order)
      : m_matched(matched), m_part(part), m_trace(*part.trace), m_order(order) {}

  ReplayProgram Build() {
    if (m_order.messagesEndAtWaits) m_awaitedMessages = AwaitedMessages(m_trace);
    m_head = m_built.program.Add({}, {});
    for (m_pass = 0; m_pass < m_order.Passes(); ++m_pass) {
      if (m_pass > 0) Synchronise();
      if (m_pass == m_order.FirstTimedPass()) m_built.timedStart = m_head;
      AddPass();
    }
    m_built.program.Close();
    return std::move(m_built);
  }

 private:
  bool IsWarmUp() const { return m_pass < m_order.FirstTimedPass(); }

  void AddPass() {
    m_passStart = m_head;
    m_taskOfEntry.clear();
    for (std::size_t index = 0; index < m_trace.entries.size(); ++index) {
      const TraceEntry& entry = m_trace.entries[index];
      const std::uint32_t operation = m_part.operations[index];
      if (m_trace.hasDependencies) {
        m_taskOfEntry.push_back(AddAfterDependencies(entry, operation));
      } else if (operation != RankPart::kNotMine && entry.operation->kind != EntryKind::Nothing) {
        AddInTurn(entry, operation);
      }
    }
    m_outstanding.TakeAll();
    std::vector<TaskId> looseEnds;
    for (TaskId task = m_passStart; task < m_built.program.Size(); ++task) {
      if (m_built.program[task].successors.empty()) looseEnds.push_back(task);
    }
    m_head = m_built.program.Add({}, looseEnds);
  }

  TaskId AddAfterDependencies(const TraceEntry& entry, std::uint32_t operation) {
    std::vector<TaskId> dependencies;
    for (const std::uint64_t earlier : m_trace.List(entry.dependencies)) {
      dependencies.push_back(m_taskOfEntry[earlier]);
    }
    if (dependencies.empty()) dependencies = {m_passStart};
    const bool computes = entry.operation->kind == EntryKind::Compute;
    if (computes && !entry.isUnsimulated) {
      return AddCompute(entry.delay + entry.duration, entry.processor, dependencies);
    }
    // The GPU's idle time is the host's work, and not exposed communication.
    if (entry.delay > 0) dependencies = {AddCompute(entry.delay, entry.processor, dependencies)};
    if (computes) {
      return AddCompute(entry.duration, entry.processor, dependencies, TaskKind::Unsimulated);
    }
    if (operation >= RankPart::kNotMine) return m_built.program.Add({}, dependencies);
    if (const auto gate = AddTimestamp(entry)) dependencies.push_back(*gate);
    return AddCommunication(entry, operation, std::move(dependencies));
  }

  void AddInTurn(const TraceEntry& entry, std::uint32_t operation) {
    if (const auto gate = AddTimestamp(entry)) WaitFor({*gate});
    const TaskId previous = m_head;
    if (m_order.blocking && !m_order.messagesEndAtWaits && !entry.operation->IsPointToPoint()) {
      WaitFor(m_outstanding.TakeAll());
    }
    if (entry.operation->Communicates()) {
      IssueInTurn(entry, operation);
      return;
    }
    TaskId task = m_head;
    if (entry.operation->kind == EntryKind::Compute) {
      task = AddCompute(entry.duration, entry.processor, {m_head});
      if (m_order.blocking) m_head = task;
    } else if (entry.operation->kind == EntryKind::Batch) {
      m_outstanding.CloseBatch(entry.request);
    } else {
      WaitFor(m_outstanding.Take(entry.request, m_trace.servesAllRanks));
      task = m_head;
    }
    m_built.steps.push_back({&entry, m_pass, task, previous});
  }

  void IssueInTurn(const TraceEntry& entry, std::uint32_t operation) {
    const GroupSet& group = m_matched.groups[m_matched.operations[operation].group];
    const bool ofAllRanks =
        !entry.operation->IsPointToPoint() && group.RankCount() == m_matched.partOfRank.size();
    if (m_order.blocking && ofAllRanks) Synchronise();
    const TaskId task = AddCommunication(entry, operation, {m_head});
    const bool blocks = m_order.blocking && !m_awaitedMessages.contains(&entry);
    if (entry.completion == Completion::Synchronous ||
        (entry.completion == Completion::AsReplayed && blocks)) {
      m_head = task;
      // A wait with no id takes the oldest request, which may be this one.
      if (m_order.messagesEndAtWaits && !entry.operation->IsPointToPoint())
        m_outstanding.Add(entry, task);
    } else {
      m_outstanding.Add(entry, task);
    }
  }

  /// A group runs one collective at a time, in order, as an NCCL communicator does. So do the
  /// messages to a peer, unless the trace has dependencies to order them.
  TaskId AddCommunication(const TraceEntry& entry, std::uint32_t operation,
                          std::vector<TaskId> dependencies) {
    const TaskId task = m_built.program.Size();
    if (!m_trace.hasDependencies || !entry.operation->IsPointToPoint()) {
      const auto [last, isFirst] =
          m_lastOfGroup.try_emplace({m_matched.operations[operation].group, entry.group}, task);
      if (!isFirst) dependencies.push_back(std::exchange(last->second, task));
    }
    m_built.steps.push_back({&entry, m_pass, task});
    return m_built.program.Add(
        {.kind = TaskKind::Collective, .operation = OperationsBefore(m_pass) + operation},
        dependencies);
  }

  TaskId AddCompute(Picoseconds duration, Processor processor,
                    const std::vector<TaskId>& dependencies, TaskKind kind = TaskKind::Compute) {
    if (IsWarmUp()) duration = 0;
    Spend(duration);
    return m_built.program.Add({.kind = kind, .processor = processor, .duration = duration},
                               dependencies);
  }

  std::optional<TaskId> AddTimestamp(const TraceEntry& entry) {
    if (!m_order.useTimestamps || IsWarmUp() || entry.startNs <= 0) return std::nullopt;
    if (entry.startNs > kLongestTraceEntry / kNanosecond) {
      throw InputError(m_trace.Where(entry),
                       fmt::format("the start time is {} ns, expected a time since the start of "
                                   "the trace, of at most a day",
                                   entry.startNs));
    }
    const Picoseconds start = entry.startNs * kNanosecond;
    if (m_pass == m_order.FirstTimedPass() && start > m_latestTimestamp) {
      const Picoseconds later = start - std::exchange(m_latestTimestamp, start);
      for (std::uint32_t replay = 0; replay < m_order.replays; ++replay) Spend(later);
    }
    return m_built.program.Add({.delay = start}, {m_passStart});
  }

  void Spend(Picoseconds time) {
    m_spent += time;
    if (m_spent > kClockRange) {
      throw InputError({m_trace.source},
                       "the replay lasts over 50 days, which the clock cannot hold");
    }
  }

  void WaitFor(std::vector<TaskId> tasks) {
    if (tasks.empty()) return;
    tasks.push_back(m_head);
    m_head = m_built.program.Add({}, tasks);
  }

  void Synchronise() {
    Task task{.kind = TaskKind::Rendezvous};
    if (m_order.realBarriers) {
      task = {.kind = TaskKind::Collective,
              .operation = OperationsBefore(m_order.Passes()) + m_built.barriers++};
    }
    m_head = m_built.program.Add(task, {m_head});
  }

  std::uint32_t OperationsBefore(std::uint32_t pass) const {
    return pass * static_cast<std::uint32_t>(m_matched.operations.size());
  }

  const MatchedTraces& m_matched;
  const RankPart& m_part;
  const RankTrace& m_trace;
  const ReplayOrder& m_order;
  ReplayProgram m_built;

  std::uint32_t m_pass = 0;
  TaskId m_passStart = 0;
  /// What the next entry in turn follows.
  TaskId m_head = 0;
  std::vector<TaskId> m_taskOfEntry;
  /// By the replay's group, and the trace's own, which tells apart the messages of one pair.
  std::map<std::pair<std::uint32_t, std::uint32_t>, TaskId> m_lastOfGroup;
  OutstandingRequests m_outstanding;
  std::unordered_set<const TraceEntry*> m_awaitedMessages;
  Picoseconds m_latestTimestamp = 0;
  Picoseconds m_spent = 0;
};

}  // namespace

ReplayProgram BuildReplayProgram(const MatchedTraces& matched, const RankPart& part,
                                 const ReplayOrder& order) {
  return ReplayProgramBuilder(matched, part, order).Build();
}

}  // namespace railyard
