#pragma once

#include <cstdint>

#include "network.h"

/// What the progress of queue pairs means for their messages, of which the observer is told.
namespace ns3::fabric::messages {

/// The last byte of the queue pair's next message has left for the first time.
void OnSent(Network& net, QueuePair& qp);
/// The receiver of a connection has all that lies before `byte`.
void OnArrived(Network& net, QueuePair& qp, std::uint64_t byte);
void OnEnded(Network& net, QueuePair& qp);

}  // namespace ns3::fabric::messages
