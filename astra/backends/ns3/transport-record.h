#pragma once

#include "astra/records/network-record.h"

namespace ns3::fabric {
struct Network;
}

namespace railyard {

TransportRecord RecordOfTransport(const ns3::fabric::Network& net);

}  // namespace railyard
