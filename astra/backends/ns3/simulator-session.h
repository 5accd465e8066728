#pragma once

#include "ns3/fabric-helper.h"
#include "ns3/string.h"

namespace railyard {

/// Sole use of ns-3's simulator, of which a process has one. It begins with no node and no event at
/// time 0, and leaves none behind.
class SimulatorSession {
 public:
  /// Throws std::logic_error while another session lasts, on any thread.
  explicit SimulatorSession(ns3::FabricHelper::Engine engine);
  SimulatorSession(const SimulatorSession&) = delete;
  SimulatorSession& operator=(const SimulatorSession&) = delete;
  ~SimulatorSession();

 private:
  ns3::StringValue m_earlierEngine;
};

}  // namespace railyard
