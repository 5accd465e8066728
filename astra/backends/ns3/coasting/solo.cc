#include "astra/backends/ns3/coasting/solo.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "astra/backends/ns3/coasting/port-lanes.h"
#include "astra/backends/ns3/coasting/trial.h"

namespace railyard::coasting {
namespace {

template <typename Count>
void Scale(Count& count, double factor) {
  count = static_cast<Count>(std::llround(static_cast<double>(count) * factor));
}

/// The lanes of the port that has the most to send for its rate. Others that lag behind them will
/// catch up when they have finished.
std::vector<std::uint32_t> LanesAtBottleneck(const Stage& stage,
                                             const reuse::InstanceState& instance) {
  std::vector<PortLanes> ports = LanesOfPorts(*instance.resolved);
  std::vector<double> times;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    double bytes = 0;
    for (const std::uint32_t lane : ports[i].data)
      bytes += static_cast<double>(instance.placed->planTraffic->lanes[lane].bytes);
    times.push_back(
        bytes /
        static_cast<double>(FactsOf(stage.live, instance.resolved->footprint.ports[i]).rateBps));
  }
  return std::move(
      ports[static_cast<std::size_t>(std::ranges::max_element(times) - times.begin())].data);
}

/// Lanes differ in pace, so each port's bytes grow as those of its own lanes have yet to.
void ExtendBytes(const reuse::InstanceState& instance,
                 std::span<const std::uint64_t> deliveredBytes, ns3::fabric::Effects& effects) {
  const std::vector<ns3::fabric::Lane>& lanes = instance.placed->planTraffic->lanes;
  const std::vector<PortLanes> ports = LanesOfPorts(*instance.resolved);
  for (std::size_t i = 0; i < ports.size(); ++i) {
    double all = 0;
    double delivered = 0;
    for (const std::uint32_t lane : ports[i].data.empty() ? ports[i].replies : ports[i].data) {
      all += static_cast<double>(lanes[lane].bytes);
      delivered += static_cast<double>(deliveredBytes[lane]);
    }
    if (all > 0) Scale(effects.snapshot.ports[i].sentBytes, all / delivered);
  }
  std::uint64_t allBytes = 0;
  for (const ns3::fabric::Lane& lane : lanes) allBytes += lane.bytes;
  ns3::FabricCounters& counters = effects.counters;
  Scale(counters.hops,
        static_cast<double>(allBytes) / static_cast<double>(counters.bytesDelivered));
  counters.bytesSent = counters.bytesDelivered = allBytes;
}

void ExtendIncidents(double factor, ns3::fabric::Effects& effects) {
  ns3::FabricCounters& counters = effects.counters;
  for (std::uint64_t* count : {&counters.bytesRetransmitted, &counters.cnps, &counters.pfcPauses,
                               &counters.timeouts, &counters.trims})
    Scale(*count, factor);
  counters.ecnMarks = counters.drops = 0;
  for (ns3::fabric::Effects::Incidents& incidents : effects.incidents) {
    Scale(incidents.ecnMarks, factor);
    Scale(incidents.drops, factor);
    counters.ecnMarks += incidents.ecnMarks;
    counters.drops += incidents.drops;
  }
  for (ns3::fabric::PortSnapshot& port : effects.snapshot.ports) Scale(port.pausedTime, factor);
  for (auto& [port, span] : effects.congestion) {
    for (Picoseconds* time : {&span.beginPs, &span.endPs, &span.congestedPs, &span.pausedPs})
      Scale(*time, factor);
  }
}

/// Of a trial with one entrant. Nothing if it got stuck or was interrupted.
std::optional<reuse::Outcome> OutcomeOf(const Stage& stage, Trial& trial, bool runsToTheEnd) {
  if (runsToTheEnd) trial.RunUntilOver(std::array{std::size_t{0}});
  if (!stage.source.MayGoOn() || trial.IsStuck()) return std::nullopt;
  reuse::Outcome outcome{.effects = trial.Conclude(), .exits = trial.ExitsOf(0)};
  outcome.hopsSimulated = outcome.effects.counters.hops;
  return outcome;
}

}  // namespace

Solo SoloOf(reuse::Outcome outcome) {
  Solo solo{std::move(outcome.effects), outcome.lastEntry, {}, outcome.hopsSimulated};
  for (std::uint32_t place = 0; place < outcome.exits.size(); ++place)
    solo.exits.push_back({outcome.exits[place] - outcome.lastEntry, place});
  std::ranges::stable_sort(solo.exits, {}, &Solo::Exit::time);
  return solo;
}

std::optional<Solo> SampleSolo(const Stage& stage, const reuse::InstanceState& instance) {
  Trial trial(stage, std::array{Trial::Entrant{&instance}});
  const auto measured = static_cast<double>(trial.RunUntilSteady(2 * stage.Horizon()));
  const std::vector<std::uint32_t> lanes = LanesAtBottleneck(stage, instance);
  const double progress = trial.ProgressOf(0, lanes);
  // Lanes that take turns have no pace to extend.
  const bool isExtended =
      !trial.IsOver(0) && progress > 0 && std::ranges::count(trial.DeliveredBytes(0), 0) == 0;
  std::optional<reuse::Outcome> outcome = OutcomeOf(stage, trial, !isExtended);
  if (!outcome) return std::nullopt;
  if (isExtended) {
    const double duration = measured * (2 + (1 - trial.ProgressOf(0, lanes, true)) / progress);
    std::ranges::fill(outcome->exits, std::llround(duration));
    ExtendBytes(instance, trial.DeliveredBytes(0), outcome->effects);
    ExtendIncidents(duration / (2 * measured), outcome->effects);
  }
  Solo solo = SoloOf(std::move(*outcome));
  solo.isExtended = isExtended;
  return solo;
}

std::optional<Solo> RunSolo(const Stage& stage, const reuse::InstanceState& instance) {
  Trial trial(stage, std::array{Trial::Entrant{.instance = &instance, .isStaggered = true}});
  std::optional<reuse::Outcome> outcome = OutcomeOf(stage, trial, true);
  if (!outcome) return std::nullopt;
  outcome->lastEntry = instance.entries.back().time - instance.Start();
  return SoloOf(std::move(*outcome));
}

}  // namespace railyard::coasting
