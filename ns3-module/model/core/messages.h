#pragma once

#include "network.h"

/// What the progress of queue pairs means for their messages, and the telling of the observer.
namespace ns3::fabric::messages {

/// Acts on a notification at once, or in a partition keeps it for the network that the observer
/// knows.
void Report(Network& net, const Notification& notification);

}  // namespace ns3::fabric::messages
