#include "astra/collectives/nccl/send-receive.h"

#include <utility>

namespace railyard {
namespace {

/// The sends that one channel works on at a time, each with its share of the threads.
constexpr std::uint32_t kSendsOnAChannel = 8;

std::uint64_t LargestSend(const CollectiveRequest& request, const GroupLayout& layout) {
  if (request.shares.empty()) {
    return request.BytesOfBlock(0, 0, DirectPlan(request, layout).Blocks());
  }
  return std::max<std::uint64_t>(*std::max_element(request.shares.begin(), request.shares.end()),
                                 1);
}

/// A send takes few channels if that leaves some for every peer, and more if it is large.
std::uint32_t CountParts(const NcclCommunicator& comm, std::uint64_t bytes,
                         std::uint64_t chunkBytes) {
  std::uint64_t parts = comm.channelsPerPeer;
  while (parts > 1 && parts * comm.layout.Size() > comm.sendChannels) parts /= 2;
  parts = std::min(parts, DivideUp(bytes, chunkBytes / (comm.SpansServers() ? 2 : 8)));
  const std::uint64_t mostBytesOfAPart = chunkBytes * (comm.SpansServers() ? 1 : 32);
  while (bytes > parts * mostBytesOfAPart && 2 * parts <= comm.channelsPerPeer) parts *= 2;
  return static_cast<std::uint32_t>(parts);
}

}  // namespace

Protocol ProtocolOfSends(const CollectiveRequest& request, const NcclCommunicator& comm) {
  const bool isSmall =
      LargestSend(request, comm.layout) <= comm.channelsPerPeer * comm.setup.options.sendLlBytes;
  return isSmall && !comm.SpansServers() ? Protocol::Ll : Protocol::Simple;
}

SendReceivePlan::SendReceivePlan(const CollectiveRequest& request, const NcclCommunicator& comm,
                                 Protocol protocol)
    : NcclPlan(comm, protocol),
      m_request(request),
      m_pairs(request, comm.layout),
      m_counts(Layout().Size()),
      m_lanes(Layout().Size()),
      m_waitingForEntry(Layout().Size()) {
  CutSends(comm, protocol);
  CountChunks();
}

void SendReceivePlan::CutSends(const NcclCommunicator& comm, Protocol protocol) {
  const NcclOptions& options = Setup().options;
  const std::uint64_t bytes = LargestSend(m_request, Layout());
  std::uint64_t chunkBytes =
      std::min(comm.SpansServers() ? options.networkSendChunkBytes : options.nvlinkSendChunkBytes,
               comm.SlotBytes(Protocol::Simple));
  if (protocol == Protocol::Ll) chunkBytes = 2 * comm.SlotBytes(protocol);  // with its flags
  m_partsOfASend = CountParts(comm, bytes, chunkBytes);
  if (protocol == Protocol::Ll) {
    chunkBytes = comm.SlotBytes(protocol);
  } else if (comm.SpansServers() && bytes < kSlots * chunkBytes) {
    chunkBytes /= bytes < chunkBytes ? 4 : 2;
  }
  m_sliceBytes = DivideUp(bytes, m_partsOfASend * DivideUp(bytes, m_partsOfASend * chunkBytes));
  m_slicesOfAShare = SlicesOf(bytes);

  // A member's copy of its own share takes a channel's threads like any other send. On one server
  // the sends spread over all the channels. On several, those to one server's GPUs share channels.
  const std::uint32_t sends = Layout().Size() - (HasShares(m_request.kind) ? 0 : 1);
  const double spread = static_cast<double>(sends) * m_partsOfASend / comm.sendChannels;
  const double together = comm.SpansServers() ? std::min(sends, Layout().FewestOnAServer()) : 1;
  const double sharing = std::min<double>(std::max(spread, together), kSendsOnAChannel);
  // Under LL, receiving is as much work as sending, and takes half the threads.
  m_laneGbs = GetPacing().ChannelGbs() / sharing / (protocol == Protocol::Ll ? 2 : 1);
  m_mostLanes = comm.sendChannels * kSendsOnAChannel;
}

void SendReceivePlan::CountChunks() {
  for (std::uint32_t sender = 0; sender < Layout().Size(); ++sender) {
    for (auto [receiver, end] = m_pairs.PeersOf(sender); receiver < end; ++receiver) {
      const std::uint64_t bytes = m_pairs.BytesBetween(sender, receiver);
      const auto countLeg = [&](std::uint32_t from, std::uint32_t to) {
        m_counts[from].sends += SlicesOf(bytes);
        m_counts[to].receives += SlicesOf(bytes);
        m_totalBytes += bytes;
      };
      const std::uint32_t nic = NicOfSend(sender, receiver);
      if (nic != sender) countLeg(sender, nic);
      countLeg(nic, receiver);
    }
  }
}

std::uint64_t SendReceivePlan::BytesOfBlock(const CollectiveRequest& request, std::uint32_t member,
                                            std::uint32_t block) const {
  const std::uint64_t share =
      request.BytesOfBlock(member, block / m_slicesOfAShare, m_pairs.Blocks());
  const std::uint64_t before = block % m_slicesOfAShare * m_sliceBytes;
  return share > before ? std::min(share - before, m_sliceBytes) : 0;
}

Picoseconds SendReceivePlan::LaunchTime(std::uint32_t member) const {
  const std::uint32_t peers = PeerCountOf(member);
  const auto remote =
      static_cast<double>(Layout().Size() - Layout().MembersOn(Layout().ServerOf(member)).size());
  const HardwareProfile& gpu = Setup().hardware;
  return FromMicroseconds(gpu.launchUs + peers * gpu.peerUs +
                          std::min<double>(peers, remote) * gpu.networkPeerUs);
}

void SendReceivePlan::Start(std::uint32_t member, std::vector<Chunk>& ready) {
  const std::uint32_t lanes = std::min(PeerCountOf(member) * m_partsOfASend, m_mostLanes);
  m_lanes[member].resize(lanes);
  for (std::uint32_t lane = 0; lane < lanes; ++lane) {
    TakePart({member, lane}, lane);
    Advance({member, lane}, ready);
  }
  for (const LaneId id : std::exchange(m_waitingForEntry[member], {})) Advance(id, ready);
}

void SendReceivePlan::OnSent(const Chunk& chunk, std::vector<Chunk>& ready) {
  if (chunk.sender != OriginOf(chunk)) return;
  const LaneId id{chunk.sender, chunk.channel};
  ++LaneOf(id).progress.sent;
  if (Setup().ranksAreProcesses) ++LaneOf(id).arrived;
  Advance(id, ready);
}

void SendReceivePlan::OnDelivered(const Chunk& chunk, std::vector<Chunk>& ready) {
  if (Setup().ranksAreProcesses) return;
  const LaneId id{OriginOf(chunk), chunk.channel};
  if (chunk.action != ChunkAction::Relay) {
    ++LaneOf(id).arrived;
    Advance(id, ready);
    return;
  }
  ready.push_back(SecondLeg(chunk, LaneOf(id).receiver, Action()));
}

void SendReceivePlan::TakePart(LaneId id, std::uint32_t part) {
  const std::uint32_t peers = PeerCountOf(id.member);
  Lane& lane = LaneOf(id) = {};
  for (; part < peers * m_partsOfASend; part += m_mostLanes) {
    const std::uint32_t receiver = peers + 1 < Layout().Size()
                                       ? m_request.root
                                       : (id.member + 1 + part / m_partsOfASend) % Layout().Size();
    const std::uint32_t slices = SlicesOf(m_pairs.BytesBetween(id.member, receiver));
    if (slices <= part % m_partsOfASend) continue;
    lane = {part, receiver, NicOfSend(id.member, receiver),
            static_cast<std::uint32_t>(DivideUp(slices - part % m_partsOfASend, m_partsOfASend))};
    if (!HasEntered(receiver)) m_waitingForEntry[receiver].push_back(id);
    return;
  }
}

void SendReceivePlan::Advance(LaneId id, std::vector<Chunk>& ready) {
  Lane& lane = LaneOf(id);
  if (lane.slices > 0 && lane.arrived == lane.slices) TakePart(id, lane.part + m_mostLanes);
  const bool staysOnServer =
      lane.nic != id.member || Layout().ServerOf(lane.receiver) == Layout().ServerOf(id.member);
  const Hop hop = staysOnServer ? GetPacing().OverNvlink(m_sliceBytes, m_laneGbs)
                                : GetPacing().OverNetwork(m_sliceBytes, m_laneGbs);
  while (lane.progress.posted < lane.slices &&
         MayPost(lane.progress, hop, lane.receiver, lane.arrived + kSlots)) {
    ready.push_back(GetPacing().Apply(hop, NextSlice(id)));
  }
}

Chunk SendReceivePlan::NextSlice(LaneId id) {
  Lane& lane = LaneOf(id);
  const std::uint32_t part = lane.part % m_partsOfASend;
  const std::uint32_t block = m_pairs.BlockBetween(id.member, lane.receiver) * m_slicesOfAShare +
                              lane.progress.posted++ * m_partsOfASend + part;
  const std::uint64_t bytes = BytesOfBlock(m_request, id.member, block);
  // The receiver must still copy the last slice out of the buffer, which is charged here.
  const bool leavesWork = lane.progress.posted == lane.slices && !GetPacing().Streams();
  const bool isRelayed = lane.nic != id.member;
  // Sends that pass through one relay keep their own connections, on both legs.
  const std::uint32_t route = isRelayed ? 1 + id.lane / m_partsOfASend : 0;
  return {.sender = id.member,
          .receiver = isRelayed ? lane.nic : lane.receiver,
          .bytes = bytes,
          .preparation = leavesWork ? TimeToCopy(bytes, m_laneGbs) : 0,
          .channel = id.lane,
          .step = id.member,
          .block = block,
          .action = isRelayed ? ChunkAction::Relay : Action(),
          .connection = ConnectionOf(ConnectionKind::Send, route * m_partsOfASend + part)};
}

std::uint32_t SendReceivePlan::NicOfSend(std::uint32_t sender, std::uint32_t receiver) const {
  return Setup().options.pxnForSends ? NicFor(sender, receiver) : sender;
}

std::uint32_t SendReceivePlan::PeerCountOf(std::uint32_t member) const {
  const auto [first, end] = m_pairs.PeersOf(member);
  return end - first == Layout().Size() ? Layout().Size() - 1 : 1;
}

std::uint32_t SendReceivePlan::SlicesOf(std::uint64_t bytes) const {
  return static_cast<std::uint32_t>(DivideUp(bytes, m_sliceBytes));
}

ChunkAction SendReceivePlan::Action() const {
  return IsReduction(m_request.kind) ? ChunkAction::Reduce : ChunkAction::Copy;
}

}  // namespace railyard
