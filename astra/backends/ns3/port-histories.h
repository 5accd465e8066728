#pragma once

#include <vector>

#include "astra/records/network-record.h"

namespace ns3 {
class Fabric;
}

namespace railyard {

/// The congestion of a few thousand ports at most: those that lost frames, and then those that were
/// congested longest.
std::vector<PortHistory> WorstPortHistories(const ns3::Fabric& fabric);

}  // namespace railyard
