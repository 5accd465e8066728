#pragma once

#include "network.h"

/// What crosses from one partition to another.
namespace ns3::fabric::remote {

/// Whether the far end of a port's link is in the hands of another thread.
inline bool LeavesPartition(const Network& net, const Port& port) {
  return port.isCut && net.partition != nullptr;
}

/// Whether the sender of a queue pair is in the hands of another thread.
inline bool IsForeign(const Network& net, const QueuePair& qp) {
  return net.partition != nullptr && !net.partition->Owns(qp.flow.source);
}

/// Takes over a frame that has started to leave by `port`.
void SendFrame(Network& net, const Port& port, Frame* frame);
void SendCredit(Network& net, const Port& ingress, const Credit& credit);
void SendToSource(Network& net, const RemoteEvents::FlowUpdate& update);

/// Acts on what has come, and empties `events`.
void Receive(Network& net, RemoteEvents& events);

}  // namespace ns3::fabric::remote
