#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>
#include <vector>

#include <fmt/core.h>

#include "ns3/fabric-net-device.h"
#include "ns3/fabric.h"

#include "fabric-driver-internal.h"

namespace ns3 {

/// The packet model, bound to the fabric's trace sources and to ns-3's engine.
class Fabric::Model : public fabric::Observer {
 public:
  explicit Model(Fabric& owner)
      : state(owner.m_topology),
        net(state, {.parameters = owner.GetParameters()}, *this),
        driver(net),
        m_owner(owner) {}
  ~Model() override { driver.Disconnect(); }

  fabric::PortId PortOf(std::uint32_t node, std::uint32_t number) const {
    if (node >= net.graph.NodeCount() || number == 0 ||
        number > net.graph.EndPort(node) - net.graph.FirstPort(node)) {
      throw std::invalid_argument(
          fmt::format("the fabric has no port {} at node {}", number, node));
    }
    return net.graph.FirstPort(node) + number - 1;
  }

  /// The time `delay` from now, kept within the clock's range.
  fabric::Picoseconds After(const Time& delay) const {
    if (delay.IsStrictlyNegative()) throw std::invalid_argument("a delay cannot be negative");
    return net.Now() + std::min(delay.GetTimeStep(), railyard::kClockRange);
  }

  void OnFlowSent(const FabricFlowRecord& record) override { m_owner.m_flowSent(record); }
  void OnFlowEnded(const FabricFlowRecord& record) override {
    (record.failure == FabricFailure::None ? m_owner.m_flowCompleted
                                           : m_owner.m_flowFailed)(record);
  }
  void OnRateChanged(const FabricFlowRecord& record, fabric::Picoseconds time) override {
    m_owner.m_rateChanged(record, Time(time));
  }
  void OnPfcReceived(fabric::NodeId node, std::uint32_t port, std::uint8_t priority,
                     bool pause) override {
    m_owner.m_pfcReceived(node, port, priority, pause);
  }
  void OnFrame(const FabricFrameRecord& record) override {
    m_owner.m_frame(record);
    devices[PortOf(record.node, record.port)]->Sniff(record);
  }
  void OnTimer(fabric::NodeId node, std::uint64_t tag) override { m_owner.m_timer(node, tag); }
  void OnLateTimer(fabric::NodeId node, std::uint64_t tag) override {
    m_owner.m_lateTimer(node, tag);
  }
  void OnHeartbeat() override { m_owner.m_heartbeat(); }

  void AnnounceChangeOfLinks() {
    if (beforeLinksChange) driver.Apply(beforeLinksChange);
  }

  /// For traffic that has been left out so far, and must first catch up.
  std::function<void()> beforeLinksChange;
  fabric::FabricState state;
  fabric::Network net;
  fabric::Driver driver;
  /// By port.
  std::vector<Ptr<FabricNetDevice>> devices;
  /// By the time at which routes will follow them.
  std::map<Time, std::vector<fabric::LinkChange>> unroutedChanges;

 private:
  Fabric& m_owner;
};

/// The way in for the functions of api/network.h.
struct FabricInternals {
  static Fabric::Model& ModelOf(Fabric& fabric) { return *fabric.m_model; }
};

}  // namespace ns3
