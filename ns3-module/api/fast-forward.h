#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "network.h"

// What it takes to skip time in a network: holding its traffic still, and counting what it would
// have done meanwhile.

namespace ns3::fabric {

struct Event;
struct Port;
struct QueuePair;

/// All the traffic of a network, held still while its clock and its timers go on.
class Freeze {
 public:
  explicit Freeze(Network& net);
  Freeze(const Freeze&) = delete;
  Freeze& operator=(const Freeze&) = delete;
  ~Freeze();

  Picoseconds Since() const { return m_since; }
  /// The traffic goes on now as it would have then, and the congestion controls that have been at
  /// work since `measuredFrom` keep their state. Unless `keepsAll`, one that only waits for marks
  /// and has had none in that time goes on recovering.
  void Thaw(Picoseconds measuredFrom, bool keepsAll);

 private:
  struct Shifting {
    Picoseconds delay = 0;
    Picoseconds measuredFrom = 0;
    bool keepsAll = false;
  };

  void ShiftPort(Port& port, Picoseconds delay);
  static void ShiftQueuePair(QueuePair& qp, const Shifting& shifting);
  void ShiftRestingConnections(const Shifting& shifting);

  Network& m_net;
  Picoseconds m_since;
  std::vector<Event> m_events;
  std::vector<PortId> m_ports;
  std::vector<QueuePair*> m_queuePairs;
};

/// When a congestion control will next act unprompted.
struct ControlTimer {
  Picoseconds dueAt = 0;
  bool isCongested = false;
};

/// Those of the senders that have been at work since a time, and whether they were marked in it.
std::vector<ControlTimer> PendingControlTimers(Network& net, Picoseconds since);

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

/// A queue pair's sender at this instant.
struct SenderState {
  std::uint64_t tag = 0;
  /// It belongs to a connection, and carries one flow after another.
  bool isStream = false;
  bool hasPort = false;
  bool isSending = false;
  Picoseconds startedAt = 0;
  Picoseconds lastSentAt = 0;
  Picoseconds baseRtt = 0;
  std::uint64_t sentBytes = 0;
  std::uint64_t unsentBytes = 0;
  std::uint64_t ackedBytes = 0;
  std::uint64_t bytesInFlight = 0;
  std::uint32_t payloadBytes = 0;
  std::uint32_t pathLinks = 0;
};

/// Those that have been posted and have not ended, always in the same order.
std::vector<QueuePair*> OpenQueuePairs(Network& net);
SenderState StateOf(const QueuePair& qp);

/// Counts whole packets that a flow has yet to send as sent and delivered. It must have a queue
/// pair of its own, and more than that left.
void SkipBytes(Network& net, QueuePair& qp, std::uint64_t bytes);

/// The same for payload that has no flow.
void CountSkippedBytes(Network& net, std::uint64_t bytes);
/// For how long its traffic has been frozen in all.
Picoseconds SkippedTimeOf(const Network& net);
/// How often traffic has been simulated late, from a time in the past.
std::uint32_t CatchUpsOf(const Network& net);

/// When a port's last congestion ended, or 0.
Picoseconds CongestedUntil(const Network& net, PortId port);
/// Adds a span that no packets have caused. It keeps only the first few flows of its sample.
void LogCongestion(Network& net, PortId port, FabricCongestionSpan span);

}  // namespace ns3::fabric
