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

/// A frame of the flow was lost or thrown away, which arms its timeout. A flow that loses nothing
/// has no timer, so it costs no events, and waiting behind a pause never makes it retransmit.
void OnLoss(Network& net, QueuePair& qp);
void OnTimeout(Network& net, QueuePair& qp);

}  // namespace ns3::fabric::recovery
