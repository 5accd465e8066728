#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ns3/fabric-topology.h"

#include "astra/calibration/measured-sweep.h"
#include "astra/records/bench-record.h"
#include "common/settings.h"

// How `railyard calibrate` and `railyard validate` simulate a run of nccl-tests.

namespace railyard {

/// An NVSwitch for each NVLink domain, under rails that never block, with a NIC for each GPU.
struct PlainCluster {
  static constexpr std::uint64_t kUsualNicBps = 400'000'000'000;

  std::uint32_t gpus = 0;
  std::uint32_t gpusInADomain = 0;
  std::string gpuType;
  double nvlinkGbps = 0;
  std::uint64_t nicBps = kUsualNicBps;
};

ns3::FabricTopology TopologyOf(const PlainCluster& cluster);

/// What `railyard bench` gives each size of the sweep on the topology's first GPUs; nothing after
/// an interrupt. Throws InputError if the sweep cannot run to its end.
std::vector<BenchRecord> SimulateNcclTests(const MeasuredSweep& sweep,
                                           const ns3::FabricTopology& topology, Settings settings,
                                           Log& log);

}  // namespace railyard
