#include "astra/backends/ns3/ns3-network.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "astra/backends/ns3/fabric-run.h"
#include "astra/backends/ns3/topology-wiring.h"
#include "astra/system/episodes.h"

namespace railyard {

/// Maps endpoints to nodes and transfers to flows. A flow's tag is the slot of its transfer.
class Ns3Network::Binding : public EpisodeRunner {
 public:
  Binding(const ns3::FabricTopology& topology, Settings& settings, std::uint64_t seed, Log& log)
      : run(topology, settings, seed, log),
        cluster(WiringOf(topology).cluster),
        m_nodes(NodesInWiringOrder(topology)) {
    run.Connect("FlowSent", this, &Binding::OnSent);
    run.Connect("FlowCompleted", this, &Binding::OnCompleted);
    run.Connect("FlowFailed", this, &Binding::OnFailed);
    run.Connect("Timer", this, &Binding::OnTimer);
    run.Connect("LateTimer", this, &Binding::OnLateTimer);
  }

  void Serve(EpisodeSource* source) override { m_source = source; }
  void Enter(const Episode& episode, std::uint32_t place) override {
    m_source->Perform(episode, place);
  }
  void OnFinished(const GroupCollective& collective, std::uint32_t place) override {
    run.GetFabric().SetLateTimer(collective.group.endpoints[place], ns3::Time(0),
                                 CollectiveKey(collective.operation, collective.groupIndex));
    ++m_awaited;
  }

  void Send(const Transfer& transfer, Picoseconds delay) {
    if (m_freeSlots.empty()) {
      m_freeSlots.push_back(m_slots.size());
      m_slots.emplace_back();
    }
    const std::size_t slot = m_freeSlots.back();
    m_freeSlots.pop_back();
    m_slots[slot] = StuckTransfer{transfer};
    run.GetFabric().Send({.source = m_nodes[transfer.from],
                          .destination = m_nodes[transfer.to],
                          .bytes = transfer.chunk.bytes,
                          .tag = slot,
                          .connection = transfer.chunk.connection,
                          .rateLimitBps = transfer.chunk.rateLimitBps,
                          .flagBytes = transfer.chunk.flagBytes},
                         ns3::Time(delay));
    ++m_awaited;
  }

  void SetTimer(std::uint32_t rank, Picoseconds delay, std::uint64_t token) {
    run.GetFabric().SetTimer(rank, ns3::Time(delay), token);
    ++m_awaited;
  }

  /// Beside other traffic, the fabric's count of bytes says nothing of how far the job is.
  std::uint64_t ProgressBytes(std::uint64_t deliveredByFabric) const {
    return endsWithJob && listener != nullptr ? m_deliveredBytes : deliveredByFabric;
  }

  void EndIfJobIsOver() {
    if (endsWithJob && m_awaited == 0) run.Finish();
  }

  std::vector<StuckTransfer> Undelivered() const {
    const std::string standstill = run.DescribeStandstill();
    std::vector<StuckTransfer> stuck;
    for (const std::optional<StuckTransfer>& slot : m_slots) {
      if (slot) stuck.push_back({slot->transfer, slot->cause.empty() ? standstill : slot->cause});
    }
    const auto key = [](const StuckTransfer& entry) {
      const Transfer& transfer = entry.transfer;
      return std::tie(transfer.operation, transfer.from, transfer.to, transfer.chunk.channel,
                      transfer.chunk.step);
    };
    std::sort(stuck.begin(), stuck.end(),
              [&](const auto& a, const auto& b) { return key(a) < key(b); });
    return stuck;
  }

  FabricRun run;
  Cluster cluster;
  NetworkListener* listener = nullptr;
  bool endsWithJob = false;

 private:
  // The listener gets copies, since it may send, which moves the slots.
  void OnSent(const ns3::FabricFlowRecord& record) {
    if (record.flow.tag == kFlowPlayerTag) return;
    listener->OnSent(Transfer(m_slots[record.flow.tag]->transfer));
  }
  void OnCompleted(const ns3::FabricFlowRecord& record) {
    if (record.flow.tag == kFlowPlayerTag) return;
    const Transfer transfer = std::exchange(m_slots[record.flow.tag], std::nullopt)->transfer;
    m_freeSlots.push_back(record.flow.tag);
    m_deliveredBytes += transfer.chunk.bytes;
    listener->OnDelivered(transfer);
    CountOff();
  }
  void OnFailed(const ns3::FabricFlowRecord& record) {
    if (record.flow.tag == kFlowPlayerTag) return;
    m_slots[record.flow.tag]->cause = run.Describe(record);
    CountOff();
  }
  // A timer's place only orders it among others, which the rank does as well as its node would.
  void OnTimer(std::uint32_t rank, std::uint64_t token) {
    if (token == kFlowPlayerTag) return;
    listener->OnTimer(rank, token);
    CountOff();
  }
  void OnLateTimer(std::uint32_t rank, std::uint64_t key) {
    listener->OnLeft(rank, static_cast<std::uint32_t>(key >> 32U), static_cast<std::uint32_t>(key));
    CountOff();
  }
  void CountOff() {
    --m_awaited;
    EndIfJobIsOver();
  }

  EpisodeSource* m_source = nullptr;
  /// By endpoint.
  std::vector<std::uint32_t> m_nodes;
  std::vector<std::optional<StuckTransfer>> m_slots;
  std::vector<std::size_t> m_freeSlots;
  /// The transfers and timers of which the listener is yet to hear.
  std::uint64_t m_awaited = 0;
  std::uint64_t m_deliveredBytes = 0;
};

void Ns3Network::DeclareKeys(Settings& settings) {
  FabricRun::DeclareKeys(settings);
}

Ns3Network::Ns3Network(const ns3::FabricTopology& topology, Settings& settings, std::uint64_t seed,
                       Log& log)
    : m_binding(std::make_unique<Binding>(topology, settings, seed, log)) {}

Ns3Network::~Ns3Network() = default;

void Ns3Network::Observe(Observers observers) {
  if (observers.heartbeat) {
    observers.heartbeat = [this, report = observers.heartbeat](std::uint64_t bytes) {
      return report(m_binding->ProgressBytes(bytes));
    };
  }
  m_binding->run.Observe(std::move(observers));
}

NetworkRecord Ns3Network::Record() const {
  return m_binding->run.Record();
}

Picoseconds Ns3Network::LongestRtt() const {
  return m_binding->run.GetFabric().GetLongestRtt().GetTimeStep();
}

std::uint64_t Ns3Network::LargestBdpBytes() const {
  return m_binding->run.GetFabric().GetLargestBdpBytes();
}

FabricRun& Ns3Network::GetFabricRun() {
  return m_binding->run;
}

void Ns3Network::EndWithJob() {
  m_binding->endsWithJob = true;
}

const Cluster& Ns3Network::GetCluster() const {
  return m_binding->cluster;
}

EpisodeRunner* Ns3Network::Episodes() {
  return m_binding.get();
}

Picoseconds Ns3Network::Now() const {
  return m_binding->run.Now();
}

void Ns3Network::Send(const Transfer& transfer, Picoseconds delay) {
  m_binding->Send(transfer, delay);
}

void Ns3Network::SetTimer(std::uint32_t rank, Picoseconds delay, std::uint64_t token) {
  m_binding->SetTimer(rank, delay, token);
}

RunEnd Ns3Network::Run(NetworkListener& listener) {
  m_binding->listener = &listener;
  m_binding->EndIfJobIsOver();
  return m_binding->run.Run();
}

std::vector<StuckTransfer> Ns3Network::Undelivered() const {
  return m_binding->Undelivered();
}

}  // namespace railyard
