#include "astra/collectives/nccl/sliced-ring.h"

namespace railyard {
namespace {

/// Under Simple, a ring's chunk fills four slots and goes as two slices.
constexpr std::uint32_t kSlotsOfASimpleChunk = 4;

Pieces CutShare(std::uint64_t bytes, std::uint32_t channels, std::uint64_t chunkBytes,
                std::uint32_t slicesOfAChunk) {
  const std::uint64_t loops = DivideUp(bytes, channels * chunkBytes);
  return {bytes, static_cast<std::uint32_t>(channels * loops * slicesOfAChunk)};
}

}  // namespace

SlicedRingPlan::SlicedRingPlan(const CollectiveRequest& request, const NcclCommunicator& comm,
                               Protocol protocol)
    : NcclPlan(comm, protocol),
      m_reducingSteps(request.kind == CollectiveKind::AllGather ? 0 : Layout().Size() - 1),
      m_steps((request.kind == CollectiveKind::AllReduce ? 2 : 1) * (Layout().Size() - 1)),
      m_channels(comm.ChannelsFor(request, NcclAlgorithm::Ring, protocol)),
      m_slicesOfAChunk(GetPacing().Streams() ? 1 : 2),
      m_window(GetPacing().Streams() ? kSlots : kSlots / kSlotsOfASimpleChunk * m_slicesOfAChunk),
      m_share(
          CutShare(ShareOf(request.bytes, Layout().Size()), m_channels,
                   comm.SlotBytes(protocol) * (GetPacing().Streams() ? 1 : kSlotsOfASimpleChunk),
                   m_slicesOfAChunk)),
      m_slicesOfALane(m_share.Count() / m_channels * m_steps),
      m_overNvlink(GetPacing().OverNvlink(m_share.Largest(), GetPacing().ChannelGbs())),
      m_overNetwork(GetPacing().OverNetwork(m_share.Largest(), GetPacing().ChannelGbs())),
      m_lanes(std::size_t{Layout().Size()} * m_channels),
      m_lanesRelayed(Layout().Size()) {
  LayOutLanes(RailRings(comm));
}

void SlicedRingPlan::LayOutLanes(const RailRings& rings) {
  const std::uint32_t pieces = m_share.Count() / m_channels;
  for (std::uint32_t member = 0; member < Layout().Size(); ++member) {
    for (std::uint32_t channel = 0; channel < m_channels; ++channel) {
      Lane& lane = LaneOf(member, channel);
      lane.next = rings.Next(member, channel);
      LaneOf(lane.next, channel).previous = member;
      lane.nic = NicFor(member, lane.next, rings.NicOwnerOf(member, channel));
      if (lane.nic == member) continue;
      ++m_lanesRelayed[lane.nic];
      m_relayedBytesOfAStep +=
          m_share.Before((channel + 1) * pieces) - m_share.Before(channel * pieces);
    }
  }
}

std::uint64_t SlicedRingPlan::BytesOfBlock(const CollectiveRequest& /*request*/,
                                           std::uint32_t /*member*/, std::uint32_t block) const {
  return m_share.Of(block % m_share.Count());
}

ChunkCounts SlicedRingPlan::CountsOf(std::uint32_t member) const {
  const std::uint64_t slices =
      std::uint64_t{m_slicesOfALane} * (m_channels + m_lanesRelayed[member]);
  return {slices, slices};
}

std::uint64_t SlicedRingPlan::TotalBytes() const {
  return m_steps * (m_share.Total() * Layout().Size() + m_relayedBytesOfAStep);
}

void SlicedRingPlan::Start(std::uint32_t member, std::vector<Chunk>& ready) {
  for (std::uint32_t channel = 0; channel < m_channels; ++channel) {
    Advance(member, channel, ready);
    Advance(LaneOf(member, channel).previous, channel, ready);
  }
}

void SlicedRingPlan::OnSent(const Chunk& chunk, std::vector<Chunk>& ready) {
  Lane& lane = LaneOf(chunk.sender, chunk.channel);
  const bool wasForAnother = chunk.action != ChunkAction::Relay && chunk.receiver != lane.next;
  if (wasForAnother) return;
  ++lane.progress.sent;
  Advance(chunk.sender, chunk.channel, ready);
  Advance(lane.previous, chunk.channel, ready);
}

void SlicedRingPlan::OnDelivered(const Chunk& chunk, std::vector<Chunk>& ready) {
  if (chunk.action == ChunkAction::Relay) {
    ready.push_back(
        SecondLeg(chunk, LaneOf(chunk.sender, chunk.channel).next, ActionOf(chunk.step)));
    return;
  }
  CountArrival(IndexOf(chunk.receiver, chunk.channel), chunk.step,
               LaneOf(chunk.receiver, chunk.channel).arrived);
  Advance(chunk.receiver, chunk.channel, ready);
}

/// A member works through the same slices as its predecessor, one chunk behind. Sending a slice
/// therefore needs the arrival of the one a chunk earlier, and frees that one's slot.
void SlicedRingPlan::Advance(std::uint32_t member, std::uint32_t channel,
                             std::vector<Chunk>& ready) {
  if (!HasEntered(member)) return;
  Lane& lane = LaneOf(member, channel);
  const bool staysOnServer =
      lane.nic != member || Layout().ServerOf(lane.next) == Layout().ServerOf(member);
  const Hop& hop = staysOnServer ? m_overNvlink : m_overNetwork;
  const std::uint32_t freed =
      std::max(LaneOf(lane.next, channel).progress.sent, m_slicesOfAChunk) - m_slicesOfAChunk;
  while (lane.progress.posted < std::min(m_slicesOfALane, lane.arrived + m_slicesOfAChunk) &&
         MayPost(lane.progress, hop, lane.next, freed + m_window)) {
    ready.push_back(GetPacing().Apply(hop, NextSlice(member, channel)));
  }
}

Chunk SlicedRingPlan::NextSlice(std::uint32_t member, std::uint32_t channel) {
  Lane& lane = LaneOf(member, channel);
  const std::uint32_t slice = lane.progress.posted++;
  const std::uint32_t chunks = slice / m_slicesOfAChunk;
  if (slice % m_slicesOfAChunk == 0) {
    const bool beginsLoop = chunks % m_steps == 0;
    if (beginsLoop) lane.owner = member;
    // A sum starts just after its owner, so that it has passed everyone when it arrives there.
    if (!beginsLoop || m_reducingSteps > 0) lane.owner = LaneOf(lane.owner, channel).previous;
  }
  const std::uint32_t piece = channel * (m_share.Count() / m_channels) +
                              chunks / m_steps * m_slicesOfAChunk + slice % m_slicesOfAChunk;
  // The receiver must still copy its last chunk out of the buffer, which is charged here.
  const std::uint64_t leftInBuffer =
      slice + 1 == m_slicesOfALane ? m_share.Largest() * m_slicesOfAChunk : 0;
  const bool isRelayed = lane.nic != member;
  return {.sender = member,
          .receiver = isRelayed ? lane.nic : lane.next,
          .bytes = m_share.Of(piece),
          .preparation = TimeToCopy(leftInBuffer, GetPacing().ChannelGbs()),
          .channel = channel,
          .step = slice,
          .block = lane.owner * m_share.Count() + piece,
          .action = isRelayed ? ChunkAction::Relay : ActionOf(slice),
          .connection = ConnectionOf(ConnectionKind::Ring, channel)};
}

ChunkAction SlicedRingPlan::ActionOf(std::uint32_t slice) const {
  return slice / m_slicesOfAChunk % m_steps < m_reducingSteps ? ChunkAction::Reduce
                                                              : ChunkAction::Copy;
}

}  // namespace railyard
