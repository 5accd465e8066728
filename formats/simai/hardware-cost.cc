#include "formats/simai/hardware-cost.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace railyard {
namespace {

constexpr std::uint64_t kSmallBytes = 1 << 20;

/// SimAI's times for small collectives on 2, 4 ... 128 ranks, and straight lines through them for
/// the group sizes that it does not list.
double SmallCollectiveNanoseconds(std::uint32_t ranks) {
  constexpr std::array kMicroseconds = {10.0, 12.0, 15.0, 66.0, 135.0, 200.0, 320.0};
  std::size_t below = 0;
  while (below + 2 < kMicroseconds.size() && (4U << below) <= ranks) ++below;
  const double listedRanks = 2U << below;
  return 1000 * std::lerp(kMicroseconds.at(below), kMicroseconds.at(below + 1),
                          (ranks - listedRanks) / listedRanks);
}

}  // namespace

HardwareCost::HardwareCost(ServerHardware server, const Parallelism& parallelism,
                           std::optional<RatioTables> ratios)
    : m_server(std::move(server)), m_parallelism(parallelism), m_ratios(std::move(ratios)) {}

double HardwareCost::Nanoseconds(const RowCollective& collective) {
  if (collective.bytes > 1 && collective.bytes < kSmallBytes) {
    return SmallCollectiveNanoseconds(collective.ranks);
  }
  const Spread spread = SpreadOf(collective);
  return collective.NanosecondsAt(IdealGibPerSecond(collective.kind, spread) *
                                  Ratio(collective, spread));
}

HardwareCost::Spread HardwareCost::SpreadOf(const RowCollective& collective) const {
  const std::uint64_t tp = m_parallelism.tp;
  const auto spread = [&](std::uint64_t servers, std::uint64_t stride) {
    const auto groupsOnAServer = std::min<std::uint64_t>(stride, m_server.gpus);
    // SimAI gives a group whole NICs, and has no answer where groups share one.
    const double nics = m_server.nics / static_cast<double>(groupsOnAServer);
    return Spread{static_cast<std::uint32_t>(std::max<std::uint64_t>(servers, 1)),
                  static_cast<std::uint32_t>(m_server.gpus / groupsOnAServer),
                  nics < 1 ? nics : std::floor(nics)};
  };
  if (collective.group == GroupKind::Tp) return spread(tp / m_server.gpus, 1);
  if (collective.group == GroupKind::Ep) return spread(tp * collective.ranks / m_server.gpus, tp);
  return spread(collective.ranks, collective.group == GroupKind::Dp ? tp : tp * m_parallelism.ep);
}

/// Of a ring's hops on a server, one leaves by a NIC and the others cross NVLink.
double HardwareCost::RingNvlinkGibPerSecond(const Spread& spread) const {
  if (spread.gpus == 1) return std::numeric_limits<double>::infinity();
  return static_cast<double>(m_server.nvlinkGibPerSecond) * spread.gpus / (spread.gpus - 1);
}

double HardwareCost::IdealGibPerSecond(CollectiveKind kind, const Spread& spread) const {
  if (spread.servers == 1) return m_server.nvlinkGibPerSecond;
  const double nics = spread.nics * m_server.nicGibPerSecond;
  if (kind != CollectiveKind::AllToAll) return std::min(nics, RingNvlinkGibPerSecond(spread));
  const double ranks = static_cast<double>(spread.servers) * spread.gpus;
  return nics / spread.gpus * (ranks - 1) / (ranks - spread.gpus);
}

double HardwareCost::Ratio(const RowCollective& collective, const Spread& spread) const {
  const bool isTp = collective.group == GroupKind::Tp;
  if (!m_ratios || collective.kind == CollectiveKind::AllReduce) return 1;
  if (collective.kind != CollectiveKind::AllToAll) {
    if (!isTp) return 1;
    const bool nvlinkLimits = spread.servers > 1 && RingNvlinkGibPerSecond(spread) <
                                                        spread.nics * m_server.nicGibPerSecond;
    return (nvlinkLimits ? m_ratios->nvlink : m_ratios->nic)
        .Ratio(collective.bytes, spread.servers);
  }
  if (!isTp && collective.group != GroupKind::Ep) return 1;
  const bool oneRankAServer = !isTp && m_parallelism.tp >= m_server.gpus;
  return m_ratios->allToAll.Ratio(collective.bytes,
                                  oneRankAServer ? RatioTable::kOneRankAServer : spread.servers);
}

}  // namespace railyard
