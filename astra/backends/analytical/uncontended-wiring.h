#pragma once

#include "astra/system/wiring.h"

namespace railyard {

/// The same endpoints with all their switches made into one that never blocks. A GPU whose NIC or
/// NVLinks are slower than is usual gets that rate. NVLinks keep only the share of their rate
/// that is payload.
Wiring WithoutContention(Wiring wiring, double nvlinkPayloadShare);

}  // namespace railyard
