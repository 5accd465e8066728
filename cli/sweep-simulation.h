#pragma once

#include <cstdint>
#include <vector>

#include "ns3/fabric-topology.h"

#include "astra/calibration/measured-sweep.h"
#include "astra/collectives/nccl/hardware-profile.h"
#include "common/settings.h"

namespace railyard {

/// An NVSwitch for each NVLink domain, at the profile's rate, under a non-blocking rail-optimised
/// fabric with a NIC for each GPU. `domain` divides `gpus`.
ns3::FabricTopology PlainTopology(std::uint32_t gpus, std::uint32_t domain,
                                  const HardwareProfile& profile, std::uint64_t nicBps);

/// The microseconds that `railyard bench` gives each size of the sweep on the topology's first
/// GPUs. The sweep's variables yield to the command line in `settings`, and that to `profile`.
std::vector<double> SimulateSweep(const MeasuredSweep& sweep, const ns3::FabricTopology& topology,
                                  const HardwareProfile& profile, Settings settings, Log& log);

}  // namespace railyard
