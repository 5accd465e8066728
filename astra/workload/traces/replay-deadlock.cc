#include "astra/workload/traces/replay-deadlock.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

/// Runs the first pass with no time. A collective or message ends when all its members have reached
/// it. When no rank can go on, the smallest sends that wait are taken to be buffered.
class DeadlockSearch {
 public:
  explicit DeadlockSearch(const ReplayGraph& replay)
      : m_replay(replay), m_graph(replay.graph), m_meetings(replay.matched.operations.size()) {}

  DeadlockFindings Run() {
    for (std::uint32_t rank = 0; rank < m_graph.Ranks(); ++rank) {
      const Program& program = m_graph.ProgramOf(rank);
      std::vector<std::uint32_t>& waits = m_waits.emplace_back(program.Size());
      for (TaskId task = 0; task < program.Size(); ++task) waits[task] = program[task].dependencies;
      for (const TaskId task : program.Sources()) m_ready.push_back({rank, task});
    }
    while (!m_ready.empty()) {
      const RankTask at = m_ready.back();
      m_ready.pop_back();
      Reach(at);
      while (m_ready.empty() && !m_issuedSends.empty()) BufferSmallestSends();
    }
    for (const Meeting& meeting : m_meetings) {
      if (!meeting.waiting.empty()) return {.deadlock = Describe(meeting.waiting.front().rank)};
    }
    return {.bufferedSends = m_bufferedSends};
  }

 private:
  struct RankTask {
    std::uint32_t rank = 0;
    TaskId task = 0;
  };

  struct Meeting {
    std::vector<RankTask> waiting;
    bool over = false;
  };

  const GroupSet& GroupOf(std::uint32_t operation) const {
    return m_graph.groupSets[m_graph.operations[operation].groupSet];
  }

  void Reach(RankTask at) {
    const Task& task = m_graph.ProgramOf(at.rank)[at.task].task;
    if (task.kind != TaskKind::Collective || task.operation >= m_meetings.size()) {
      End(at);
      return;
    }
    Meeting& meeting = m_meetings[task.operation];
    const GroupSet& group = GroupOf(task.operation);
    meeting.waiting.push_back(at);
    const bool sends = m_graph.operations[task.operation].kind == CollectiveKind::SendReceive &&
                       group.Find(at.rank).place == 0;
    if (meeting.over || meeting.waiting.size() == group.RankCount()) {
      Release(meeting);
    } else if (sends) {
      m_issuedSends[m_graph.operations[task.operation].bytes].push_back(task.operation);
    }
  }

  void Release(Meeting& meeting) {
    meeting.over = true;
    for (const RankTask met : std::exchange(meeting.waiting, std::vector<RankTask>())) End(met);
  }

  void BufferSmallestSends() {
    const auto smallest = m_issuedSends.extract(m_issuedSends.begin());
    for (const std::uint32_t send : smallest.mapped()) {
      if (m_meetings[send].over) continue;
      m_bufferedSends.push_back(send);
      Release(m_meetings[send]);
    }
  }

  void End(RankTask at) {
    for (const TaskId next : m_graph.ProgramOf(at.rank)[at.task].successors) {
      if (--m_waits[at.rank][next] == 0) m_ready.push_back({at.rank, next});
    }
  }

  /// The first communication that a rank has reached and cannot leave.
  const ReplayStep& BlockedStep(std::uint32_t rank) const {
    const std::vector<ReplayStep>& steps = m_replay.steps[m_graph.programOfRank[rank]];
    return *std::find_if(steps.begin(), steps.end(), [&](const ReplayStep& step) {
      return step.entry->operation->Communicates() && step.pass == 0 &&
             m_waits[rank][step.task] == 0 && !m_meetings[OperationOf(rank, step)].over;
    });
  }

  std::uint32_t OperationOf(std::uint32_t rank, const ReplayStep& step) const {
    return m_graph.ProgramOf(rank)[step.task].task.operation;
  }

  std::uint32_t AbsentFrom(std::uint32_t operation) const {
    const std::vector<std::uint32_t> members = GroupOf(operation).Members(0);
    std::set<std::uint32_t> absent(members.begin(), members.end());
    for (const RankTask at : m_meetings[operation].waiting) absent.erase(at.rank);
    return *absent.begin();
  }

  std::string Describe(std::uint32_t rank) const {
    constexpr std::size_t kMostLines = 8;
    std::string message = "the ranks' orders do not match, and they would wait for ever:";
    for (std::set<std::uint32_t> seen; seen.size() < kMostLines && seen.insert(rank).second;) {
      const ReplayStep& step = BlockedStep(rank);
      const RankEntry at{m_replay.matched.parts[m_graph.programOfRank[rank]].trace, step.entry};
      const std::uint32_t absent = AbsentFrom(OperationOf(rank, step));
      message += fmt::format("\n  rank {} waits for rank {} in {}", rank, absent, at.Describe());
      rank = absent;
    }
    return message;
  }

  const ReplayGraph& m_replay;
  const TaskGraph& m_graph;
  /// By rank and task: the dependencies that have not ended.
  std::vector<std::vector<std::uint32_t>> m_waits;
  std::vector<Meeting> m_meetings;
  std::vector<RankTask> m_ready;
  /// By their bytes: those that were reached before their receives.
  std::map<std::uint64_t, std::vector<std::uint32_t>> m_issuedSends;
  std::vector<std::uint32_t> m_bufferedSends;
};

}  // namespace

DeadlockFindings SearchForDeadlock(const ReplayGraph& replay) {
  // Ranks that all do the same reach everything in the same order.
  return replay.graph.programs.size() > 1 ? DeadlockSearch(replay).Run() : DeadlockFindings();
}

}  // namespace railyard
