#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ns3/fabric-congestion-control.h"
#include "ns3/fabric-load-balancer.h"
#include "ns3/fabric-parameters.h"
#include "ns3/fabric-records.h"
#include "ns3/fabric-topology.h"
#include "ns3/fabric-watched-trace.h"
#include "ns3/node-container.h"
#include "ns3/nstime.h"
#include "ns3/object.h"
#include "ns3/traced-callback.h"

namespace ns3 {

class FabricChannel;
class FabricNetDevice;

/// A network of RDMA NICs, NVSwitches and shared-buffer switches, simulated packet by packet.
/// FabricHelper makes one. It lives until Simulator::Destroy, and its counters outlast that.
///
/// Nodes are named by their ids in the topology, and ports by their numbers at the node, from 1.
class Fabric : public Object, private FabricParameters {
 public:
  using FlowCallback = void (*)(const FabricFlowRecord& record);
  using RateCallback = void (*)(const FabricFlowRecord& record, Time when);
  using FrameCallback = void (*)(const FabricFrameRecord& record);
  using PfcCallback = void (*)(std::uint32_t node, std::uint32_t port, std::uint8_t priority,
                               bool pause);
  using TimerCallback = void (*)(std::uint32_t node, std::uint64_t tag);
  using HeartbeatCallback = void (*)();
  using ReroutedCallback = void (*)();

  static TypeId GetTypeId();
  Fabric();
  ~Fabric() override;

  /// Starts a flow after `delay`. Throws std::invalid_argument if it is not a flow of this fabric.
  void Send(const FabricFlow& flow, const Time& delay = Time(0));
  /// Fires the trace source "Timer" after `delay`. Unlike ns-3's events, timers that expire
  /// together run in the order of node and tag, whatever order they were set in.
  void SetTimer(std::uint32_t node, const Time& delay, std::uint64_t tag);
  /// The same for the source "LateTimer", which fires after all else that happens at its time.
  void SetLateTimer(std::uint32_t node, const Time& delay, std::uint64_t tag);
  /// Lets runs use several threads, with the same results. Call it once, after connecting
  /// sinks. Gives why they will use only one, or an empty string.
  std::string UseThreads(const FabricThreading& threading);
  FabricThreadedHops GetThreadedHops() const;
  /// Whether no event of the fabric is pending.
  bool IsIdle() const;
  /// The time of the fabric's latest event, or of the latest call that changed it.
  Time GetLastActivity() const;
  /// The time of the fabric's next event. Only for a fabric that is not idle.
  Time GetNextActivity() const;

  /// A link that is down, or ends at a node that is, loses what it carries. Routes follow after
  /// RerouteDelay, and flows that are left without a path wait for one.
  void SetLinkUp(std::size_t link, bool isUp);
  void SetNodeUp(std::uint32_t node, bool isUp);
  bool IsLinkUp(std::size_t link) const;
  /// Whether a switch cannot hold the PFC headroom of all the classes in use, and so may drop.
  bool LacksHeadroom() const;
  /// A ring of ports that each wait for the next, or nothing. In an idle fabric it is a deadlock.
  std::vector<FabricPausedPort> FindPauseCycle() const;

  /// As it was installed, whatever has happened to its links since.
  const FabricTopology& GetTopology() const { return m_topology; }
  const FabricParameters& GetParameters() const { return *this; }
  /// In the order of their ids in the topology.
  const NodeContainer& GetNodes() const { return m_nodes; }
  Ptr<FabricNetDevice> GetDevice(std::uint32_t node, std::uint32_t port) const;
  /// The channel of a link of the topology. Its device 0 is at the link's end `a`.
  Ptr<FabricChannel> GetChannel(std::size_t link) const;

  const FabricCounters& GetCounters() const;
  FabricPortCounters GetPortCounters(std::uint32_t node, std::uint32_t port) const;
  /// When a port was congested, in a bounded number of spans that cover the whole run.
  const std::vector<FabricCongestionSpan>& GetCongestion(std::uint32_t node,
                                                         std::uint32_t port) const;
  /// The queue pairs that have started and not ended, by source, destination and source port. One
  /// that waits for a path shows FabricFailure::Unreachable.
  std::vector<FabricFlowRecord> GetActiveFlows() const;
  /// The most that any two hosts with a switched path have, which GlobalT gives every flow.
  Time GetLongestRtt() const;
  std::uint64_t GetLargestBdpBytes() const;

 private:
  friend class FabricChannel;
  friend class FabricHelper;
  friend class FabricNetDevice;
  friend struct FabricInternals;
  class Model;

  static void AddPathAttributes(const TypeId& typeId);
  static void AddNicAttributes(const TypeId& typeId);
  static void AddSwitchAttributes(const TypeId& typeId);
  static void AddNvlinkAttributes(const TypeId& typeId);
  static TypeId WithTraceSources(TypeId typeId);

  /// Returns what it had to assume.
  std::vector<std::string> Install(const FabricTopology& topology, const FabricEcnMap& ecnMap,
                                   const Ptr<FabricCongestionControl>& congestionControl,
                                   const Ptr<FabricLoadBalancer>& loadBalancer);
  void CreateNodesAndChannels();
  void DoDispose() override;
  void StartTracingFrames();
  /// Brings the packet model in line with a channel's rate and loss, and whether it is up.
  void UpdateLink(std::size_t link);
  void OnLinkUpOrDown(std::size_t link);
  /// Follows all the changes of one instant.
  void Reroute();

  FabricTopology m_topology;
  std::unique_ptr<Model> m_model;
  NodeContainer m_nodes;
  std::vector<Ptr<FabricChannel>> m_channels;
  std::vector<bool> m_linkIsSetUp;
  std::vector<bool> m_nodeIsUp;

  TracedCallback<const FabricFlowRecord&> m_flowSent;
  TracedCallback<const FabricFlowRecord&> m_flowCompleted;
  TracedCallback<const FabricFlowRecord&> m_flowFailed;
  FabricWatchedTrace<const FabricFlowRecord&, Time> m_rateChanged;
  TracedCallback<std::uint32_t, std::uint32_t, std::uint8_t, bool> m_pfcReceived;
  FabricWatchedTrace<const FabricFrameRecord&> m_frame;
  TracedCallback<std::uint32_t, std::uint64_t> m_timer;
  TracedCallback<std::uint32_t, std::uint64_t> m_lateTimer;
  TracedCallback<> m_heartbeat;
  TracedCallback<> m_rerouted;
};

}  // namespace ns3
