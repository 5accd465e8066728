#include "astra/collectives/nccl/nccl-plan.h"

namespace railyard {

NcclPlan::NcclPlan(const NcclCommunicator& comm, Protocol protocol)
    : m_setup(comm.setup),
      m_layout(comm.layout),
      m_pacing(comm, protocol),
      m_entered(comm.layout.Size()) {}

void NcclPlan::OnEntered(std::uint32_t member, std::vector<Chunk>& ready) {
  const std::size_t first = ready.size();
  m_entered[member] = true;
  Start(member, ready);
  const Picoseconds launch = LaunchTime(member);
  for (std::size_t i = first; i < ready.size(); ++i) ready[i].preparation += launch;
}

Picoseconds NcclPlan::LaunchTime(std::uint32_t /*member*/) const {
  return FromMicroseconds(m_setup.hardware.launchUs);
}

void NcclPlan::CountArrival(std::size_t connection, std::uint32_t slice, std::uint32_t& inOrder) {
  if (slice != inOrder) {
    m_early.emplace(connection, slice);
    return;
  }
  do {
    ++inOrder;
  } while (m_early.erase({connection, inOrder}) > 0);
}

std::uint32_t NcclPlan::NicFor(std::uint32_t sender, std::uint32_t receiver) const {
  const std::uint32_t server = m_layout.ServerOf(sender);
  if (!m_setup.options.pxn || m_setup.ranksAreProcesses || server == m_layout.ServerOf(receiver)) {
    return sender;
  }
  for (const std::uint32_t neighbour : m_layout.MembersOn(server)) {
    if (m_layout.HasNic(neighbour) && m_layout.RailOf(neighbour) == m_layout.RailOf(receiver)) {
      return neighbour;
    }
  }
  return sender;
}

Chunk NcclPlan::SecondLeg(const Chunk& firstLeg, std::uint32_t receiver, ChunkAction action) const {
  Chunk leg = firstLeg;
  leg.sender = firstLeg.receiver;
  leg.receiver = receiver;
  leg.preparation = 0;
  leg.action = action;
  return m_pacing.Apply(m_pacing.FromBuffer(), leg);
}

std::uint64_t LeastChannelBytes(Protocol protocol) {
  if (protocol == Protocol::Ll) return 4 << 10;
  return protocol == Protocol::Ll128 ? 5 << 10 : 32 << 10;
}

}  // namespace railyard
