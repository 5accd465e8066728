#pragma once

#include <cstdint>

#include "network.h"

/// The sending of messages as segments of a stream. That is how they travel on a connection, over
/// native NVLink, with flags or under a rate limit.
namespace ns3::fabric::streams {

/// Turns a queue pair that was posted for one message into a stream that starts with it.
void Open(QueuePair& qp);
/// Gives the segments their places, once the first route has settled the size of a packet.
void LayOut(Network& net, QueuePair& qp);
/// Adds the message that `posted` was posted for to the stream of `qp`.
void Append(Network& net, QueuePair& qp, const QueuePair& posted);

PacketShape PacketAt(const Network& net, QueuePair& qp, std::uint64_t firstByte);
/// Takes note of a packet that is about to leave.
void CountSent(Network& net, QueuePair& qp, const Frame& frame, const PacketShape& packet);

}  // namespace ns3::fabric::streams
