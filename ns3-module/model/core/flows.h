#pragma once

#include <vector>

#include "network.h"

/// The life of a flow and its queue pairs, from their posting to their reuse.
namespace ns3::fabric::flows {

void Post(Network& net, const FabricFlow& flow, Picoseconds startTime);
void Start(Network& net, QueuePair& qp);
/// Puts a queue pair that is not sending to work on the route that it has just been given.
void FollowRoute(Network& net, QueuePair& qp);
void OnSent(Network& net, QueuePair& qp);
void End(Network& net, QueuePair& qp, FabricFailure failure);

/// The queue pairs that have started and not ended, in the order of their identities.
std::vector<QueuePair*> Active(Network& net);

/// Schedules an event that holds a reference to the queue pair.
void Schedule(Network& net, QueuePair& qp, EventKind kind, Picoseconds time);

inline void Release(Network& net, QueuePair& qp) {
  if (--qp.references == 0) [[unlikely]]
    net.queuePairs.Return(&qp);
}

/// Ends the life of a frame of a flow.
inline void Discard(Network& net, Frame* frame) {
  if (frame->details != nullptr) net.frameDetails.Return(frame->details);
  Release(net, *frame->flow);
  net.frames.Return(frame);
}

}  // namespace ns3::fabric::flows
