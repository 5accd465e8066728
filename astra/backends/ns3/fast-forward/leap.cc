#include "astra/backends/ns3/fast-forward/leap.h"

#include <cmath>
#include <utility>

namespace railyard::fast_forward {

Leap::Leap(Progress& progress, TransferSlots& slots, const std::vector<std::uint64_t>& inFlight)
    : m_progress(progress), m_slots(slots), m_lanes(progress.delivered.size()) {
  for (const std::uint64_t slot : inFlight) {
    const TransferSlots::Slot& held = slots.At(slot);
    Lane& lane = m_lanes[progress.rhythm->LaneOf(held.transfer.chunk)];
    lane.chunks.push_back({held.transfer, 0, held.isSent});
    lane.slots.push_back(slot);
  }
}

void Leap::Add(std::uint32_t team, std::uint64_t rounds) {
  const Rhythm& rhythm = *m_progress.rhythm;
  for (const std::uint32_t lane : rhythm.teams[team].lanes) {
    m_lanes[lane].quota = static_cast<std::uint64_t>(
        std::llround(static_cast<double>(rounds) * ChunksOfARound(rhythm, team, lane)));
  }
}

void Leap::Run(ChunkPort& port) {
  for (bool hasMoved = true; hasMoved;) {
    hasMoved = false;
    for (std::uint32_t lane = 0; lane < m_lanes.size(); ++lane)
      hasMoved = Advance(lane, port) || hasMoved;
  }
}

/// The plan may post on this very lane, so nothing of it is held across a call.
bool Leap::Advance(std::uint32_t index, ChunkPort& port) {
  Lane& lane = m_lanes[index];
  if (lane.quota > 0) {
    if (lane.chunks.empty()) return false;
    const Pending oldest = lane.chunks.front();
    lane.chunks.erase(lane.chunks.begin());
    --lane.quota;
    ++m_progress.delivered[index].count;
    --m_progress.chunksLeft;
    if (!oldest.isSent) port.TellSent(oldest.transfer);
    port.TellDelivered(oldest.transfer);
    return true;
  }
  for (std::size_t i = 0; i < std::min(lane.chunks.size(), lane.slots.size()); ++i) {
    if (!m_slots.At(lane.slots[i]).isSent || std::exchange(lane.chunks[i].isSent, true)) continue;
    port.TellSent(Transfer(lane.chunks[i].transfer));
    return true;
  }
  return false;
}

void Leap::OnPosted(const Transfer& transfer, Picoseconds delay) {
  m_lanes[m_progress.rhythm->LaneOf(transfer.chunk)].chunks.push_back({transfer, delay});
  m_skippedBytes += static_cast<std::int64_t>(transfer.chunk.bytes);
}

std::int64_t Leap::Land(ChunkPort& port) {
  // A lane that could not finish its quota has no chunks, so every chunk left has been seen to.
  for (std::uint32_t index = 0; index < m_lanes.size(); ++index) {
    const Lane& lane = m_lanes[index];
    m_progress.inFlight[index] =
        static_cast<std::uint32_t>(std::min(lane.chunks.size(), lane.slots.size()));
    for (std::size_t i = 0; i < lane.slots.size(); ++i) {
      TransferSlots::Slot& slot = m_slots.At(lane.slots[i]);
      slot.isOrphan = i >= lane.chunks.size();
      if (slot.isOrphan) continue;
      slot.transfer = lane.chunks[i].transfer;
      slot.isSent = lane.chunks[i].isSent;
    }
    for (std::size_t i = lane.slots.size(); i < lane.chunks.size(); ++i) {
      m_skippedBytes -= static_cast<std::int64_t>(lane.chunks[i].transfer.chunk.bytes);
      port.Send(lane.chunks[i].transfer, lane.chunks[i].delay);
    }
  }
  return m_skippedBytes;
}

}  // namespace railyard::fast_forward
