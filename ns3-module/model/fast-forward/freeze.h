#pragma once

#include <cstdint>
#include <vector>

#include "../core/network.h"

namespace ns3::fabric {

/// All the traffic of a network, held still while its clock and its timers go on.
class Freeze {
 public:
  explicit Freeze(Network& net);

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

/// Counts whole packets that a flow has yet to send as sent and delivered. It must have a queue
/// pair of its own, and more than that left.
void SkipBytes(Network& net, QueuePair& qp, std::uint64_t bytes);

}  // namespace ns3::fabric
