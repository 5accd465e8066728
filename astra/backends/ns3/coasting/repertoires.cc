#include "astra/backends/ns3/coasting/repertoires.h"

#include <algorithm>
#include <array>
#include <utility>

#include "astra/backends/ns3/coasting/port-lanes.h"
#include "astra/backends/ns3/reuse/isolated-batch.h"
#include "common/activity.h"
#include "common/key-bytes.h"

namespace railyard::coasting {
namespace {

using ns3::fabric::kNoPort;
using ns3::fabric::PortId;

/// The last rank to enter has all its own data to send whenever the others came. If that takes
/// about as long as the whole solo, a costly one is not simulated again for their sake.
constexpr std::uint64_t kHopsOfACheapSolo = 1'000'000;
constexpr double kMostSlackOfASender = 1.25;
/// Otherwise early ranks clear a shared link, and each such part of the solo's time counts.
constexpr Picoseconds kDegreesOfEarliness = 32;
constexpr Picoseconds kHorizonsToSettle = 4;

/// Resolved routes, with their ports and nodes numbered as the routes come to them.
struct Shape {
  Shape(const ns3::fabric::Network& live, const reuse::ResolvedRoutes& resolved);

  std::string key;
  /// By port of the footprint.
  std::vector<std::uint32_t> numbers;
};

Shape::Shape(const ns3::fabric::Network& live, const reuse::ResolvedRoutes& resolved)
    : numbers(resolved.footprint.ports.size(), kNoPort) {
  const std::vector<PortId>& ports = resolved.footprint.ports;
  std::unordered_map<std::uint32_t, std::size_t> numbersOfNodes;
  std::uint32_t count = 0;
  const auto numberLink = [&](std::size_t index) {
    if (numbers[index] != kNoPort) return;
    for (const PortId id : {ports[index], GraphOf(live).PeerOf(ports[index])}) {
      numbers[static_cast<std::size_t>(std::ranges::lower_bound(ports, id) - ports.begin())] =
          count++;
      const std::uint32_t node = GraphOf(live).NodeOf(id);
      const ns3::fabric::PortFacts port = FactsOf(live, id);
      AppendBytes(key, numbersOfNodes.try_emplace(node, numbersOfNodes.size()).first->second,
                  GraphOf(live).KindOf(node), port.rateBps, port.delay);
    }
  };
  for (const auto& routes : resolved.table->subTopology.routes) {
    for (const std::vector<PortId>& route : routes) {
      for (const PortId index : route) {
        if (index != kNoPort) numberLink(index);
        AppendBytes(key, index == kNoPort ? kNoPort : numbers[index]);
      }
    }
  }
  for (std::size_t index = 0; index < ports.size(); ++index) numberLink(index);
}

std::vector<Demand> DemandsOf(const ns3::fabric::Network& live,
                              const reuse::ResolvedRoutes& resolved, const Solo& solo) {
  const std::vector<PortId>& ports = resolved.footprint.ports;
  std::vector<PortLanes> lanes = LanesOfPorts(resolved);
  const double seconds = static_cast<double>(solo.Duration()) / kSecond;
  std::vector<Demand> demands;
  for (std::uint32_t i = 0; i < ports.size(); ++i) {
    const double bits = 8 * static_cast<double>(solo.effects.snapshot.ports[i].sentBytes);
    const double load = bits / static_cast<double>(FactsOf(live, ports[i]).rateBps) / seconds;
    if (load > 0) demands.push_back({i, std::move(lanes[i].data), std::min(1.0, load)});
  }
  return demands;
}

}  // namespace

Repertoires::Repertoires(const Stage& stage, std::uint32_t threads)
    : m_stage(stage), m_threads(threads) {}

void Repertoires::Admit(const reuse::InstanceState& instance) {
  Shape shape(m_stage.live, *instance.resolved);
  AppendBytes(shape.key, instance.episode.plan);
  Repertoire& repertoire = m_ofShape.try_emplace(shape.key, Repertoire{instance}).first->second;
  std::vector<PortId> portOfNumber(shape.numbers.size());
  for (std::size_t i = 0; i < shape.numbers.size(); ++i)
    portOfNumber[shape.numbers[i]] = instance.resolved->footprint.ports[i];
  Part& part = m_parts[instance.placed] = {&repertoire};
  for (const std::uint32_t number : Shape(m_stage.live, *repertoire.model.resolved).numbers)
    part.ports.push_back(portOfNumber[number]);
}

bool Repertoires::Prepare() {
  std::vector<reuse::InstanceState*> models;
  for (auto& [shape, repertoire] : m_ofShape) {
    reuse::InstanceState& model = *models.emplace_back(&repertoire.model);
    TakeSnapshot(m_stage.live, model.placed->GetTraffic(), model.resolved->footprint.ports,
                 model.before);
    for (std::uint32_t place = 0; place < model.episode.ranks; ++place)
      model.entries.push_back({.place = place});
  }
  Activity simulating("each collective alone");
  std::size_t known = 0;
  std::vector<std::optional<Solo>> solos = Rehearse(models, [&](const reuse::Outcome& outcome) {
    if (outcome.isReusable) simulating.SetDone(++known, models.size());
  });
  auto solo = solos.begin();
  for (auto& [shape, repertoire] : m_ofShape) {
    std::optional<Solo>& together = repertoire.byEarliness[0] = std::move(*solo++);
    if (!together && m_stage.source.MayGoOn()) {
      together = Counted(SampleSolo(m_stage, repertoire.model));
      simulating.SetDone(++known, models.size());
    }
    if (!together) return false;
    repertoire.demands = DemandsOf(m_stage.live, *repertoire.model.resolved, *together);
  }
  return true;
}

const Solo& Repertoires::SoloFor(const reuse::InstanceState& instance, Repertoire& repertoire) {
  const Solo& together = repertoire.Together();
  const bool gainsByEarlyRanks =
      !together.isExtended && static_cast<double>(together.Duration()) >
                                  kMostSlackOfASender * static_cast<double>(instance.SendingTime());
  const bool isCheap = together.hopsSimulated <= kHopsOfACheapSolo;
  const auto [entry, isNew] = repertoire.byEarliness.try_emplace(
      gainsByEarlyRanks ? instance.Earliness(together.Duration(), kDegreesOfEarliness)
                        : instance.Earliness());
  std::optional<Solo>& solo = entry->second;
  if (isNew && (gainsByEarlyRanks || isCheap)) {
    repertoire.model.entries = instance.entries;
    solo = std::move(Rehearse(std::array{&repertoire.model}).front());
    if (!solo && gainsByEarlyRanks) solo = Counted(RunSolo(m_stage, repertoire.model));
  }
  return solo ? *solo : together;
}

std::optional<Solo> Repertoires::Counted(std::optional<Solo> solo) {
  if (solo) m_hopsSimulated += solo->hopsSimulated;
  return solo;
}

std::vector<std::optional<Solo>> Repertoires::Rehearse(
    std::span<reuse::InstanceState* const> models,
    std::function<void(const reuse::Outcome&)> onOutcome) {
  const reuse::BatchOptions setting{.live = m_stage.live,
                                    .source = m_stage.source,
                                    .rhythms = &m_stage.rhythms,
                                    .threads = m_threads,
                                    .mayGoOn = [this] { return m_stage.source.MayGoOn(); },
                                    .mostTime = kHorizonsToSettle * m_stage.Horizon(),
                                    .onOutcome = std::move(onOutcome)};
  std::vector<std::optional<Solo>> solos;
  for (reuse::Outcome& outcome : RunIsolated(models, setting)) {
    m_hopsSimulated += outcome.hopsSimulated;
    solos.push_back(outcome.isReusable ? std::optional(SoloOf(std::move(outcome))) : std::nullopt);
  }
  m_count += solos.size();
  return solos;
}

}  // namespace railyard::coasting
