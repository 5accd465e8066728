#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "astra/backends/ns3/fast-forward/long-flows.h"
#include "ns3-module/api/fast-forward.h"

namespace railyard::fast_forward {

/// Follows a crowd of long flows that never settles, because they keep ending and new ones draw
/// new paths.
///
/// Queues and rates answer a change within some round trips, while a flow lasts for hundreds. So
/// the crowd is simulated in short glimpses at a fixed period, and between two of them each flow
/// goes on at the rate that it had at the end of the first.
class Strobe {
 public:
  /// What to skip after a glimpse.
  struct Gap {
    Picoseconds length = 0;
    /// A flow that is due to end within this of the gap's end does so then. Flows can end only in
    /// a glimpse, and would otherwise all be late.
    Picoseconds lead = 0;
    /// The congestion controls act within a glimpse, so their timers stand still too.
    bool holdsControls = false;
    FlowReadings flows;
    std::vector<Pace> paces;
    ns3::fabric::Tally growth;
  };

  explicit Strobe(ns3::fabric::Network& net);

  /// How long after its start a glimpse is measured, and for how long.
  Picoseconds TimeToSettle() const { return m_glimpse - TimeToMeasure(); }
  Picoseconds TimeToMeasure() const;

  void OnFlowPosted(std::uint64_t bytes, bool isOnConnection);
  void OnFlowEnded() { ++m_endedSinceGlimpse; }
  /// Forgets how the traffic has behaved.
  void Reset();
  void BeginMeasuring();
  /// Nothing if the traffic is not such a crowd.
  std::optional<Gap> EndMeasuring();

 private:
  /// Gives false if some flow is of a kind that cannot be shortened.
  bool ReadPaces(Gap& gap) const;
  bool SetTimes(Gap& gap);

  ns3::fabric::Network& m_net;
  Picoseconds m_glimpse;
  /// A flow of fewer could be over within a period.
  double m_leastBytes;
  Picoseconds m_measuredFrom = 0;
  std::unordered_map<const ns3::fabric::QueuePair*, std::uint64_t> m_ackedBytes;
  ns3::fabric::Tally m_tally;
  std::uint32_t m_catchUps = 0;
  /// The longest that a congestion control has been seen to wait for its timer.
  Picoseconds m_longestWait = 0;
  std::uint64_t m_endedSinceGlimpse = 0;
  /// Rises with each glimpse since which a flow has ended, and falls with the others.
  std::uint32_t m_churn = 0;
};

}  // namespace railyard::fast_forward
