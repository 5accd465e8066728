#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "../core/network.h"

namespace ns3::fabric {

/// A network's counters at one time, or their growth between two. Bytes of payload are not among
/// them: whoever skips traffic knows those exactly.
class Tally {
 public:
  Tally() = default;
  explicit Tally(const Network& net);

  /// The growth from here until now, at the ports that have really sent since.
  Tally GrowthUntilNow(const Network& net) const;
  /// Of a growth.
  bool HasMarksOrLosses() const;
  /// Whether it used links that lose frames at random, and saw too few losses to tell their cost.
  bool UnderstatesLoss() const;
  /// Whether two growths put the same bytes on the same links.
  bool TookSameRoutes(const Tally& other) const;
  /// Of a growth: leaves out the marks, pauses and losses.
  void ForgetIncidents();
  /// Of a growth: adds what it comes to over `time`, and gives the hops in that.
  std::uint64_t Extend(Network& net, Picoseconds time) const;

 private:
  struct PortCounts {
    PortId id = 0;
    std::uint64_t sentBytes = 0;
    std::uint64_t ecnMarks = 0;
    std::uint64_t drops = 0;
    Picoseconds pausedTime = 0;
    Picoseconds congestedTime = 0;
  };

  Picoseconds m_time = 0;
  FabricCounters m_counters;
  std::vector<PortCounts> m_ports;
  /// Of a growth: for each port that was congested, by its index here, how it last was.
  std::vector<std::pair<std::size_t, FabricCongestionSpan>> m_congestion;
  bool m_usedLossyLinks = false;
};

}  // namespace ns3::fabric
