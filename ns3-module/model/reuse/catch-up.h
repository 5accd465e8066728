#pragma once

#include "../core/network.h"

namespace ns3::fabric {

/// Simulates traffic that the live network has so far left out, on the live network's own ports and
/// from a time in its past. Nothing else may have touched those ports since.
class CatchUp {
 public:
  explicit CatchUp(Network& live);
  CatchUp(const CatchUp&) = delete;
  CatchUp& operator=(const CatchUp&) = delete;
  /// The live network takes over what is still under way.
  ~CatchUp();

  Network& GetNetwork() { return m_past; }

 private:
  void SwapBelongings();

  Network& m_live;
  Network m_past;
};

/// Runs the events before `time`, or up to and at it, and moves the clock there. Gives false if the
/// calendar's limit was lowered on the way.
bool RunTo(Network& net, Picoseconds time, bool isInclusive);

}  // namespace ns3::fabric
