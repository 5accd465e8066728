#include "astra/backends/ns3/simulator-session.h"

#include <atomic>
#include <stdexcept>

#include "ns3/global-value.h"
#include "ns3/simulator.h"

namespace railyard {
namespace {

constexpr const char* kEngineValueName = "SimulatorImplementationType";

std::atomic<bool> simulatorIsInUse = false;

}  // namespace

SimulatorSession::SimulatorSession(ns3::FabricHelper::Engine engine) {
  if (simulatorIsInUse.exchange(true)) {
    throw std::logic_error(
        "another packet-level simulation is under way, and ns-3 has one simulator in a process: "
        "run them one after another, or in processes of their own");
  }
  // Any call of ns-3's simulator since the last session has made one, with the earlier engine.
  ns3::Simulator::Destroy();
  ns3::GlobalValue::GetValueByName(kEngineValueName, m_earlierEngine);
  ns3::FabricHelper::SetUpSimulator(engine);
}

SimulatorSession::~SimulatorSession() {
  ns3::Simulator::Destroy();
  ns3::GlobalValue::Bind(kEngineValueName, m_earlierEngine);
  simulatorIsInUse = false;
}

}  // namespace railyard
