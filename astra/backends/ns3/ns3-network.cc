#include "astra/backends/ns3/ns3-network.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "astra/backends/analytical/analytical-network.h"
#include "astra/backends/analytical/uncontended-wiring.h"
#include "astra/backends/ns3/chunk-flow-adapter.h"
#include "astra/backends/ns3/coasting/coaster.h"
#include "astra/backends/ns3/coasting/policy.h"
#include "astra/backends/ns3/fabric-run.h"
#include "astra/backends/ns3/fast-forward/sampler.h"
#include "astra/backends/ns3/ns3-options.h"
#include "astra/backends/ns3/own-timers.h"
#include "astra/backends/ns3/reuse/reuser.h"
#include "astra/system/episodes.h"
#include "astra/system/wiring.h"

namespace railyard {

/// Maps endpoints to nodes and transfers to flows.
class Ns3Network::Binding final : public ChunkFlowAdapter,
                                  public EpisodeRunner,
                                  private EpisodeSource {
 public:
  Binding(const ns3::FabricTopology& topology, const Ns3Options& options, Log& log)
      : run(topology, options, log),
        cluster(WiringOf(topology).cluster),
        speedUps(options.speedUps),
        m_log(log),
        m_coasting(options.coasting, speedUps, log),
        m_reuseBytes(options.reuseMemoryBytes),
        m_nodes(NodesInWiringOrder(topology)) {
    run.Connect("FlowSent", this, &Binding::OnSent);
    run.Connect("FlowCompleted", this, &Binding::OnCompleted);
    run.Connect("FlowFailed", this, &Binding::OnFailed);
    run.Connect("Timer", this, &Binding::OnTimer);
    run.Connect("LateTimer", this, &Binding::OnLateTimer);
    if (speedUps.fastForward) FastForward(run.GetNetwork());
    run.Defer({.loggedUntil = [this] { return reuser ? reuser->LoggedUntil() : run.Now(); },
               .beforeLinksChange =
                   [this] {
                     StopSkipping();
                     if (reuser) reuser->BeforeLinksChange();
                   },
               .conclude =
                   [this](RunEnd end) {
                     StopSkipping();
                     if (reuser) reuser->Conclude(end);
                     if (coaster) coaster->PerformGathering();
                   }});
  }

  void Serve(EpisodeSource* source) override {
    m_source = source;
    m_hasShortcuts = false;
  }
  void Enter(const Episode& episode, std::uint32_t place) override {
    if (!std::exchange(m_hasShortcuts, true)) ChooseShortcuts();
    if (coaster) {
      coaster->Enter(episode, place);
    } else if (reuser) {
      reuser->Enter(episode, place);
    } else {
      Execute(episode, place);
    }
  }
  void OnFinished(const GroupCollective& collective, std::uint32_t place) override {
    const std::uint64_t key = CollectiveKey(collective.operation, collective.groupIndex);
    if (!sampler || sampler->OnFinished(key, place)) Finish(collective.group.endpoints[place], key);
  }

  void SetTimer(std::uint32_t rank, Picoseconds delay, std::uint64_t token) {
    run.GetFabric().SetTimer(rank, ns3::Time(delay), token);
    ++m_awaited;
  }

  /// Beside other traffic, the fabric's count of bytes says nothing of how far the job is.
  std::uint64_t ProgressBytes(std::uint64_t deliveredByFabric) const {
    if (endsWithJob && listener != nullptr) return m_deliveredBytes;
    if (coaster) return coaster->BytesDelivered();
    return deliveredByFabric + (reuser ? reuser->BytesReplayed() : 0);
  }

  void OnRunBegins() {
    if (endsWithJob) run.Threads().Forgo("background flows end with the job");
    if (m_source == nullptr) m_coasting.Forgo("a check of the results must see every chunk");
    CheckIfJobIsIdle();
  }

  void CheckIfJobIsIdle() {
    if (!JobIsIdle()) return;
    if (endsWithJob) run.Finish();
    if (reuser) reuser->OnJobIsIdle();
    if (coaster) coaster->OnJobIsIdle();
  }

  std::vector<StuckTransfer> Undelivered() const {
    const std::string standstill = run.DescribeStandstill();
    std::vector<StuckTransfer> stuck;
    for (const std::uint64_t slot : Slots().OldestFirst()) {
      const auto failure = m_failures.find(slot);
      stuck.push_back(
          {Slots().At(slot).transfer, failure == m_failures.end() ? standstill : failure->second});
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
  SpeedUps speedUps;
  NetworkListener* listener = nullptr;
  bool endsWithJob = false;
  std::optional<reuse::Reuser> reuser;
  std::optional<fast_forward::Sampler> sampler;
  std::optional<coasting::Coaster> coaster;

 private:
  void ChooseShortcuts() {
    if (Coasts()) return;
    // Other balancers draw routes that samples cannot foresee.
    if (speedUps.fastForward && !endsWithJob && run.RoutesByHash()) {
      sampler.emplace(run, fast_forward::Sampler::Job{std::bind_front(&Binding::SendFor, this),
                                                      std::bind_front(&Binding::Finish, this)});
    }
    if (!speedUps.reuse) return;
    reuser.emplace(
        run, static_cast<EpisodeSource&>(*this), m_nodes,
        reuse::Reuser::Options{cluster.ranks, speedUps.threads,
                               speedUps.fastForward ? &m_rhythms : nullptr, m_reuseBytes});
  }
  bool Coasts() {
    if (!m_coasting.Wants(*this, run.GetFabric().GetParameters().packetPayloadSize)) return false;
    coaster.emplace(run, static_cast<EpisodeSource&>(*this),
                    coasting::Coaster::Setting{m_nodes, speedUps.threads, m_rhythms, m_log,
                                               std::bind_front(&Binding::Finish, this)});
    const std::string obstacle =
        endsWithJob ? "background flows may meet any packet" : coaster->Prepare(DistinctEpisodes());
    if (obstacle.empty()) {
      m_coasting.Announce();
      return true;
    }
    coaster.reset();
    if (!run.WasInterrupted()) m_coasting.Forgo(obstacle);
    return false;
  }

  std::uint64_t PlannedBytes() const override { return m_source->PlannedBytes(); }
  std::vector<Episode> DistinctEpisodes() const override { return m_source->DistinctEpisodes(); }
  GroupCollective CopyOf(const Episode& episode) const override {
    return m_source->CopyOf(episode);
  }
  bool MayGoOn() override { return run.MayGoOn(); }
  void Execute(const Episode& episode, std::uint32_t place) override {
    if (sampler) {
      sampler->Enter(episode, place);
    } else {
      SendFor(episode, place);
    }
  }
  void Finish(std::uint32_t rank, std::uint64_t key) {
    if (reuser) {
      reuser->OnFinished(rank, key);
    } else {
      run.SetLateTimer(rank, run.LiveTime(), key);
      ++m_awaited;
    }
  }
  void StopSkipping() {
    if (sampler) sampler->Forget();
    if (GetSkipper()) GetSkipper()->Interrupt();
  }
  bool JobIsIdle() const { return m_awaited == 0 && !(sampler && sampler->IsReplaying()); }
  void SendFor(const Episode& episode, std::uint32_t place) {
    if (GetSkipper())
      GetSkipper()->OnEntered(CollectiveKey(episode.operation, episode.group),
                              m_rhythms.Of(episode, *this));
    m_source->Execute(episode, place);
  }

  void Post(const Transfer& transfer, std::uint64_t tag, Picoseconds delay) override {
    run.Send(FlowOf(transfer.chunk, m_nodes[transfer.from], m_nodes[transfer.to], tag), delay);
    ++m_awaited;
  }
  void TellSent(const Transfer& transfer) override { listener->OnSent(transfer); }
  void TellDelivered(const Transfer& transfer) override {
    m_deliveredBytes += transfer.chunk.bytes;
    listener->OnDelivered(transfer);
  }

  /// Gives whether a flow that has ended was the job's.
  bool IsOfJob(const ns3::FabricFlowRecord& ended) {
    if (ended.flow.tag == kFlowPlayerTag && GetSkipper()) GetSkipper()->OnOtherFlow(false);
    return ended.flow.tag != kFlowPlayerTag;
  }
  void OnSent(const ns3::FabricFlowRecord& record) {
    if (record.flow.tag != kFlowPlayerTag) ReportSent(record.flow.tag);
  }
  void OnCompleted(const ns3::FabricFlowRecord& record) {
    if (!IsOfJob(record)) return;
    ReportCompleted(record.flow.tag);
    CountOff();
  }
  void OnFailed(const ns3::FabricFlowRecord& record) {
    if (!IsOfJob(record)) return;
    if (GetSkipper()) GetSkipper()->OnEnded(nullptr);
    m_failures[record.flow.tag] = run.Describe(record);
    CountOff();
  }
  // A timer's place only orders it among others, which the rank does as well as its node would.
  void OnTimer(std::uint32_t rank, std::uint64_t token) {
    if (rank == SkipTimer) GetSkipper()->OnTimer(token);
    if (rank == SampleTimer) sampler->OnTimer();
    if (rank == CoastTimer) coaster->OnTimer(token);
    if (rank >= cluster.ranks || token == kFlowPlayerTag) return;
    listener->OnTimer(rank, token);
    CountOff();
  }
  void OnLateTimer(std::uint32_t rank, std::uint64_t key) {
    if (!reuser) {
      --m_awaited;
    } else if (!reuser->OnLateTimer(rank, key, JobIsIdle())) {
      return;
    }
    listener->OnLeft(rank, static_cast<std::uint32_t>(key >> 32U), static_cast<std::uint32_t>(key));
    CheckIfJobIsIdle();
  }
  void CountOff() {
    --m_awaited;
    CheckIfJobIsIdle();
  }

  Log& m_log;
  coasting::Policy m_coasting;
  std::uint64_t m_reuseBytes;
  EpisodeSource* m_source = nullptr;
  bool m_hasShortcuts = false;
  /// By endpoint.
  std::vector<std::uint32_t> m_nodes;
  fast_forward::Rhythms m_rhythms;
  /// By slot: why it will never arrive.
  std::map<std::uint64_t, std::string> m_failures;
  /// The transfers and timers of which the listener is yet to hear.
  std::uint64_t m_awaited = 0;
  std::uint64_t m_deliveredBytes = 0;
};

Ns3Network::Ns3Network(const ns3::FabricTopology& topology, const Ns3Options& options, Log& log)
    : m_binding(std::make_unique<Binding>(topology, options, log)) {}

Ns3Network::~Ns3Network() = default;

void Ns3Network::Observe(Observers observers) {
  if (observers.heartbeat) {
    observers.heartbeat = [this, report = observers.heartbeat](std::uint64_t bytes) {
      return report(m_binding->ProgressBytes(bytes));
    };
  }
  m_binding->run.Observe(std::move(observers));
}

void Ns3Network::UseThreads(std::uint32_t threads,
                            const std::function<void(const std::string&)>& onFewer) {
  // Fast-forward moves all packets at once, so it has threads only for its isolated runs.
  if (!m_binding->speedUps.fastForward) m_binding->run.Threads().Request(threads, onFewer);
}

NetworkRecord Ns3Network::Record() const {
  NetworkRecord record = m_binding->run.Record();
  if (m_binding->reuser) m_binding->reuser->AddTo(record);
  if (m_binding->coaster) m_binding->coaster->AddTo(record);
  if (const fast_forward::Skipper* skipper = m_binding->GetSkipper()) {
    record.hopsSimulated -= skipper->HopsSkipped();
    if (m_binding->sampler) record.hopsSimulated -= m_binding->sampler->HopsSkipped();
    record.isApproximate = true;
  }
  return record;
}

bool Ns3Network::IsTimeInvariant() const {
  return !m_binding->run.ChangesOverTime();
}

void Ns3Network::SetOrigin(Picoseconds origin) {
  m_binding->run.SetOrigin(origin);
}

Picoseconds Ns3Network::StopTime() const {
  return m_binding->run.StopTime();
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

void Ns3Network::SendBesideJob(const ns3::FabricFlow& flow) {
  if (m_binding->GetSkipper()) m_binding->GetSkipper()->OnOtherFlow(true);
  m_binding->run.Send(flow, 0);
}

void Ns3Network::EndWithJob() {
  m_binding->speedUps.reuse = false;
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

void Ns3Network::PromiseSendDelay(Picoseconds least) {
  m_binding->run.Threads().PromiseSendDelay(least);
}

std::unique_ptr<NetworkApi> Ns3Network::Uncontended() const {
  const ns3::Fabric& fabric = m_binding->run.GetFabric();
  const ns3::FabricParameters& values = fabric.GetParameters();
  const double payload = values.nvlinkPayloadSize;
  const double share = payload / (payload + values.nvlinkHeaderBytes + values.nvlinkResponseBytes);
  return std::make_unique<AnalyticalNetwork>(
      WithoutContention(WiringOf(fabric.GetTopology()), values.nvlinkNative ? share : 1));
}

void Ns3Network::Send(const Transfer& transfer, Picoseconds delay) {
  m_binding->Send(transfer, delay);
}

void Ns3Network::SetTimer(std::uint32_t rank, Picoseconds delay, std::uint64_t token) {
  m_binding->SetTimer(rank, delay, token);
}

RunEnd Ns3Network::Run(NetworkListener& listener) {
  m_binding->listener = &listener;
  m_binding->OnRunBegins();
  return m_binding->run.Run();
}

std::vector<StuckTransfer> Ns3Network::Undelivered() const {
  return m_binding->Undelivered();
}

}  // namespace railyard
