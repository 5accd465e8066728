#include "ns3/fabric.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "ns3/fabric-channel.h"
#include "ns3/fabric-net-device.h"
#include "ns3/node.h"
#include "ns3/simulator.h"

#include "core/construction.h"
#include "core/flows.h"
#include "core/rate-control.h"
#include "core/tracing.h"
#include "fabric-model-internal.h"

namespace ns3 {

Fabric::Fabric()
    : m_rateChanged([this] { m_model->net.tracesRates = true; }),
      m_frame([this] { StartTracingFrames(); }) {}

Fabric::~Fabric() = default;

std::vector<std::string> Fabric::Install(const FabricTopology& topology, const FabricEcnMap& ecnMap,
                                         const Ptr<FabricCongestionControl>& congestionControl,
                                         const Ptr<FabricLoadBalancer>& loadBalancer) {
  if (Time::GetResolution() != Time::PS) {
    throw std::logic_error(
        "the fabric counts picoseconds: call FabricHelper::SetUpSimulator first");
  }
  m_topology = topology;
  m_model = std::make_unique<Model>(*this);
  m_model->net.congestionControl = congestionControl;
  m_model->net.loadBalancer = loadBalancer;
  m_linkIsSetUp.assign(topology.links.size(), true);
  m_nodeIsUp.assign(topology.nodes.size(), true);
  std::vector<std::string> warnings = fabric::Construct(m_model->net, topology, ecnMap);
  CreateNodesAndChannels();
  Simulator::ScheduleDestroy(&Object::Dispose, Ptr<Fabric>(this));
  return warnings;
}

void Fabric::CreateNodesAndChannels() {
  const fabric::Graph& graph = m_model->net.graph;
  m_nodes.Create(graph.NodeCount());
  for (fabric::PortId port = 0; port < graph.PortCount(); ++port) {
    const auto device =
        CreateObject<FabricNetDevice>(this, graph.NodeOf(port), graph.NumberOf(port));
    m_nodes.Get(graph.NodeOf(port))->AddDevice(device);
    m_model->devices.push_back(device);
  }
  for (std::size_t link = 0; link < m_topology.links.size(); ++link) {
    const fabric::PortId atA = graph.PortOfLink(link);
    m_topology.links[link].lossProbability = m_model->net.ports[atA].lossProbability;
    m_channels.push_back(CreateObject<FabricChannel>(this, link, m_model->devices[atA],
                                                     m_model->devices[graph.PeerOf(atA)]));
  }
}

void Fabric::DoDispose() {
  if (m_model) {
    m_model->driver.Disconnect();
    m_model->devices.clear();
  }
  m_channels.clear();
  m_nodes = NodeContainer();
  Object::DoDispose();
}

void Fabric::Send(const FabricFlow& flow, const Time& delay) {
  if (std::max(flow.source, flow.destination) >= m_topology.nodes.size() ||
      flow.source == flow.destination || flow.bytes == 0 || flow.priority >= fabric::kPriorities) {
    throw std::invalid_argument(
        fmt::format("the flow of {} bytes from node {} to node {} needs two different nodes, at "
                    "least one byte and a priority below 8",
                    flow.bytes, flow.source, flow.destination));
  }
  m_model->driver.Apply([&] {
    const fabric::Picoseconds startTime = m_model->After(delay);
    m_model->driver.RequireNotYetRun(startTime);
    fabric::flows::Post(m_model->net, flow, startTime);
  });
}

std::string Fabric::UseThreads(const FabricThreading& threading) {
  return m_model->driver.UseThreads(threading);
}

FabricThreadedHops Fabric::GetThreadedHops() const {
  return m_model->driver.ThreadedHops();
}

void Fabric::SetTimer(std::uint32_t node, const Time& delay, std::uint64_t tag) {
  m_model->driver.Apply([&] {
    m_model->net.calendar.Schedule({m_model->After(delay), fabric::EventKind::Timer, node, tag});
  });
}

void Fabric::SetLateTimer(std::uint32_t node, const Time& delay, std::uint64_t tag) {
  m_model->driver.Apply([&] {
    m_model->net.calendar.Schedule(
        {m_model->After(delay), fabric::EventKind::LateTimer, node, tag});
  });
}

bool Fabric::IsIdle() const {
  return m_model->driver.NextTime() == kFabricNever;
}

bool Fabric::LacksHeadroom() const {
  return m_model->net.state.lacksHeadroom;
}

Time Fabric::GetLastActivity() const {
  return Time(m_model->net.Now());
}

Time Fabric::GetNextActivity() const {
  return Time(m_model->driver.NextTime());
}

Ptr<FabricNetDevice> Fabric::GetDevice(std::uint32_t node, std::uint32_t port) const {
  return m_model->devices.at(m_model->PortOf(node, port));
}

Ptr<FabricChannel> Fabric::GetChannel(std::size_t link) const {
  return m_channels.at(link);
}

const FabricCounters& Fabric::GetCounters() const {
  return m_model->net.counters;
}

FabricPortCounters Fabric::GetPortCounters(std::uint32_t node, std::uint32_t port) const {
  const fabric::Port& state = m_model->net.ports[m_model->PortOf(node, port)];
  const fabric::Picoseconds presentPause =
      state.paused == 0 ? 0 : m_model->net.Now() - state.pausedSince;
  FabricPortCounters counters{.bytes = state.sentBytes,
                              .maxQueueBytes = state.maxQueueBytes,
                              .ecnMarks = state.ecnMarks,
                              .drops = state.drops,
                              .pausedPs = state.pausedTime + presentPause};
  for (std::size_t i = 0; i < fabric::kPriorities; ++i)
    counters.queueBytes[i] = state.classes[i].queueBytes;
  return counters;
}

const std::vector<FabricCongestionSpan>& Fabric::GetCongestion(std::uint32_t node,
                                                               std::uint32_t port) const {
  return m_model->net.ports[m_model->PortOf(node, port)].congestion.Spans();
}

std::vector<FabricFlowRecord> Fabric::GetActiveFlows() const {
  std::vector<FabricFlowRecord> records;
  fabric::Network& net = m_model->net;
  // Timers are caught up to ns-3's time, which must not count as activity of the fabric.
  const fabric::Picoseconds lastActivity = net.Now();
  if (!IsIdle()) net.calendar.AdvanceTo(Simulator::Now().GetTimeStep());
  for (fabric::QueuePair* qp : fabric::flows::Active(net)) {
    fabric::rate_control::CatchUp(net, *qp);
    records.push_back(fabric::RecordOf(*qp));
  }
  net.calendar.AdvanceTo(lastActivity);
  return records;
}

Time Fabric::GetLongestRtt() const {
  return Time(m_model->net.largest.rtt);
}

std::uint64_t Fabric::GetLargestBdpBytes() const {
  return m_model->net.largest.bdpBytes;
}

void Fabric::StartTracingFrames() {
  m_model->net.tracesFrames = true;
}

}  // namespace ns3
