#include "astra/collectives/nccl/pacing.h"

#include <algorithm>
#include <cmath>

namespace railyard {
namespace {

double OfProtocol(Protocol protocol, double ll, double ll128, double simple) {
  if (protocol == Protocol::Ll) return ll;
  return protocol == Protocol::Ll128 ? ll128 : simple;
}

}  // namespace

Picoseconds FromMicroseconds(double us) {
  return std::llround(us * kMicrosecond);
}

Picoseconds TimeToCopy(std::uint64_t bytes, double gbs) {
  return std::llround(static_cast<double>(bytes) / gbs * kNanosecond);
}

std::uint64_t RateOf(std::uint64_t bytes, Picoseconds time) {
  const double seconds = static_cast<double>(std::max<Picoseconds>(time, 1)) / kSecond;
  return static_cast<std::uint64_t>(std::ceil(8 * static_cast<double>(bytes) / seconds));
}

Pacing::Pacing(const NcclCommunicator& comm, Protocol protocol)
    : m_protocol(protocol), m_nicGbs(comm.nicGbs) {
  const HardwareProfile& gpu = comm.setup.hardware;
  m_channelGbs = OfProtocol(protocol, gpu.llChannelGbs, gpu.ll128ChannelGbs, gpu.simpleChannelGbs);
  m_step = FromMicroseconds(OfProtocol(protocol, gpu.llStepUs, gpu.ll128StepUs, gpu.simpleStepUs));
  m_network = FromMicroseconds(protocol == Protocol::Ll ? gpu.networkUs : gpu.networkSimpleUs);
}

Hop Pacing::OverNvlink(std::uint64_t bytes, double gbs) const {
  return {m_step, RateOf(bytes, TimeToCopy(bytes, gbs)), true};
}

Hop Pacing::Forwarded() const {
  return {m_step, 0, true};
}

Hop Pacing::OverNetwork(std::uint64_t bytes, double gbs) const {
  // The copy and the transfer follow each other. The slower is the rate limit or the link itself,
  // and the faster is added here.
  const Picoseconds before = m_network + TimeToCopy(bytes, std::max(gbs, m_nicGbs));
  const Picoseconds copy = TimeToCopy(bytes, gbs);
  if (Streams()) return {before + m_step, RateOf(bytes, copy)};
  return {before, RateOf(bytes, copy + m_step)};
}

Hop Pacing::FromBuffer() const {
  return {m_network};
}

Chunk Pacing::Apply(const Hop& hop, Chunk chunk) const {
  chunk.preparation += std::max(hop.preparation, kLeastStepLatency);
  chunk.rateLimitBps = hop.rateLimitBps;
  if (m_protocol == Protocol::Ll) chunk.flagBytes = chunk.bytes;
  if (m_protocol == Protocol::Ll128) chunk.flagBytes = (chunk.bytes + 119) / 120 * 8;
  return chunk;
}

}  // namespace railyard
