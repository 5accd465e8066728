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
  /// The traffic goes on now as it would have then. Congestion controls keep their state, but for
  /// one that only waits for marks and has had none since `congestedSince`: it goes on recovering.
  void Thaw(Picoseconds congestedSince);

 private:
  void ShiftPort(Port& port, Picoseconds delay);
  void ShiftQueuePair(QueuePair& qp, Picoseconds delay, Picoseconds congestedSince) const;
  void ShiftRestingConnections(Picoseconds delay, Picoseconds congestedSince);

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

/// Counts whole packets that a flow has yet to send as sent and delivered. It must have a queue pair
/// of its own, and more than that left.
void SkipBytes(Network& net, QueuePair& qp, std::uint64_t bytes);

}  // namespace ns3::fabric
