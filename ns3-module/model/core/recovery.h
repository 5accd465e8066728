#pragma once

#include <cstdint>

#include "network.h"

/// What a sender does about loss: go-back-N or selective repeat, and the timeout behind both.
namespace ns3::fabric::recovery {

/// Where go-back-N starts again. With L2_BACK_TO_ZERO, that is the start of the chunk. In a stream,
/// chunks count from `messageStart`.
std::uint64_t RestartPoint(const FabricParameters& parameters, const QueuePair& qp,
                           std::uint64_t byte, std::uint64_t messageStart);
/// The start of the oldest message that is not all acknowledged. No sender goes back further.
std::uint64_t OldestMessageStart(QueuePair& qp);
void GoBack(Network& net, QueuePair& qp, std::uint64_t byte);
/// Under selective repeat: acts on what a reply or a timeout has revealed.
void RepeatWhatIsLost(Network& net, QueuePair& qp);

/// How long after a loss elsewhere its sender's timeout is armed. The timeout counts from the
/// sender's last progress, so this hardly shows; it lets the two places run on different threads.
inline constexpr Picoseconds kLossDelay = railyard::kMicrosecond;

/// A frame of the flow has just been lost or thrown away, anywhere.
void ReportLoss(Network& net, QueuePair& qp);
/// At the sender: a loss at `time` arms the timeout. A flow that loses nothing has no timer, so it
/// costs no events, and waiting behind a pause never makes it retransmit.
void OnLoss(Network& net, QueuePair& qp, Picoseconds time);
void OnTimeout(Network& net, QueuePair& qp);

}  // namespace ns3::fabric::recovery
