#include "astra/collectives/simai/pxn-ring.h"

namespace railyard {

ChunkCounts PxnRingPlan::CountsOf(std::uint32_t member) const {
  const bool relays =
      HasRelays(Layout().ServerOf(member)) && Layout().LocalIndexOf(member) < Channels();
  const std::uint64_t relayed = relays ? Steps() : 0;
  const ChunkCounts own = RingPlan::CountsOf(member);
  return {own.sends + relayed, own.receives + relayed};
}

std::uint64_t PxnRingPlan::TotalBytes() const {
  std::uint64_t legsOfALap = Layout().Size();
  for (std::uint32_t server = 0; server < Layout().Servers(); ++server) {
    if (HasRelays(server)) ++legsOfALap;
  }
  return RingPlan::TotalBytes() / Layout().Size() * legsOfALap;
}

void PxnRingPlan::OnDelivered(const Chunk& chunk, std::vector<Chunk>& ready) {
  if (chunk.action != ChunkAction::Relay) {
    RingPlan::OnDelivered(chunk, ready);
    return;
  }
  Chunk secondLeg = chunk;
  secondLeg.sender = chunk.receiver;
  secondLeg.receiver = Layout().NextOnRing(chunk.sender, chunk.channel);
  secondLeg.preparation = kChunkPreparation;
  secondLeg.action = ActionOf(chunk.step);
  Post(secondLeg, true, ready);
}

Chunk PxnRingPlan::Route(Chunk hop) const {
  const std::uint32_t server = Layout().ServerOf(hop.sender);
  if (Layout().ServerOf(hop.receiver) != server && HasRelays(server)) {
    hop.receiver = Layout().MembersOn(server)[hop.channel];
    hop.action = ChunkAction::Relay;
  }
  return hop;
}

bool PxnRingPlan::HasRelays(std::uint32_t server) const {
  return Layout().Servers() > 1 && Layout().MembersOn(server).size() > 1;
}

}  // namespace railyard
