#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra/backends/ns3/coasting/coast.h"
#include "astra/records/network-record.h"

namespace railyard::coasting {

/// What episodes that had no packets in the fabric leave in its counters and logs.
class Wake {
 public:
  explicit Wake(ns3::fabric::Network& live);

  /// Logs the congestion that an episode which starts now will cause by itself.
  void LogSolo(const Coast& coast);
  /// Counts all that an episode did in its solo.
  void AddSolo(const Coast& coast);
  /// Counts the queues, marks, pauses and losses of an isolated network on these ports.
  void AddIncidents(std::span<const ns3::fabric::PortId> ports,
                    const ns3::fabric::Effects& effects);
  /// A witness of LinkShares, whose sharers must be coasts.
  void LogContention(std::uint32_t port, std::span<const LinkShares::Seat> seats,
                     Picoseconds since);

  std::uint64_t BytesDelivered() const { return m_counters.bytesDelivered; }
  void AddTo(NetworkRecord& record) const;

 private:
  struct PortTotals {
    std::uint64_t sentBytes = 0;
    std::uint64_t maxQueueBytes = 0;
    std::uint64_t ecnMarks = 0;
    std::uint64_t drops = 0;
    Picoseconds pausedTime = 0;
  };

  ns3::fabric::Network& m_live;
  std::vector<PortTotals> m_ports;
  ns3::FabricCounters m_counters;
};

}  // namespace railyard::coasting
