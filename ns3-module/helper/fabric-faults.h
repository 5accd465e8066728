#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ns3/fabric.h"
#include "ns3/nstime.h"

namespace ns3 {

/// Something that happens to a link or a switch during a run.
struct FabricFault {
  enum class Kind : std::uint8_t { LinkDown, LinkUp, LinkRate, LinkLoss, SwitchDown, SwitchUp };

  /// From the start of the simulation.
  Time time;
  Kind kind = Kind::LinkDown;
  /// The switch, or the ends of the link.
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  /// Which of the parallel links between them, from 1; 0 means all.
  std::uint32_t parallelLink = 0;
  /// Of LinkRate: at most the rate in the topology.
  std::uint64_t rateBps = 0;
  double lossProbability = 0;
  /// Where it was written, for messages.
  std::string origin;
};

/// Reads a file with a fault such as "100us link-down 36 44" on each line. Throws
/// std::runtime_error on bad input.
std::vector<FabricFault> ReadFabricFaults(const std::string& path);

/// Throws std::runtime_error if the fault is past or does not fit the fabric's topology.
void ScheduleFabricFault(const Ptr<Fabric>& fabric, const FabricFault& fault);

}  // namespace ns3
