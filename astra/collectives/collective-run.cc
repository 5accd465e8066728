#include "astra/collectives/collective-run.h"

#include <utility>

namespace railyard {

CollectiveRun::CollectiveRun(std::unique_ptr<CollectivePlan> plan, std::uint32_t ranks,
                             std::optional<std::uint32_t> onlyMember)
    : m_plan(std::move(plan)),
      m_ranks(ranks),
      m_members(ranks + m_plan->NvSwitches()),
      m_unfinished(onlyMember ? 1 : ranks + m_plan->NvSwitches()) {
  for (std::uint32_t member = 0; member < m_members.size(); ++member) {
    if (onlyMember && member != *onlyMember) continue;
    const ChunkCounts counts = m_plan->CountsOf(member);
    const bool isNvSwitch = member >= ranks;
    m_members[member] = {.eventsLeft = counts.sends + counts.receives + (isNvSwitch ? 0 : 1),
                         .entered = isNvSwitch};
    if (HasFinished(member)) --m_unfinished;  // a switch that the plan leaves idle
  }
}

void CollectiveRun::Enter(std::uint32_t member, CollectiveOutcome& outcome) {
  const std::size_t first = outcome.toSend.size();
  m_members[member].entered = true;
  m_plan->OnEntered(member, outcome.toSend);
  if (const auto held = m_heldBySender.extract(member)) {
    outcome.toSend.insert(outcome.toSend.end(), held.mapped().begin(), held.mapped().end());
  }
  Conclude(member, first, outcome);
}

void CollectiveRun::OnSent(const Chunk& chunk, CollectiveOutcome& outcome) {
  const std::size_t first = outcome.toSend.size();
  m_plan->OnSent(chunk, outcome.toSend);
  Conclude(chunk.sender, first, outcome);
}

void CollectiveRun::OnDelivered(const Chunk& chunk, CollectiveOutcome& outcome) {
  const std::size_t first = outcome.toSend.size();
  m_plan->OnDelivered(chunk, outcome.toSend);
  Conclude(chunk.receiver, first, outcome);
}

/// Holds back those of the event's chunks that may not go yet, and counts the event.
void CollectiveRun::Conclude(std::uint32_t member, std::size_t firstNewChunk,
                             CollectiveOutcome& outcome) {
  std::size_t kept = firstNewChunk;
  for (std::size_t i = firstNewChunk; i < outcome.toSend.size(); ++i) {
    const Chunk& chunk = outcome.toSend[i];
    if (HasEntered(chunk.sender)) {
      outcome.toSend[kept++] = chunk;
    } else {
      m_heldBySender[chunk.sender].push_back(chunk);
    }
  }
  outcome.toSend.resize(kept);

  if (--m_members[member].eventsLeft > 0) return;
  --m_unfinished;
  if (member < m_ranks) outcome.finished.push_back(member);
}

}  // namespace railyard
