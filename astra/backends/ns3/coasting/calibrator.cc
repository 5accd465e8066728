#include "astra/backends/ns3/coasting/calibrator.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>
#include <utility>

namespace railyard::coasting {
namespace {

/// A trial takes in rivals of rivals up to about a second's work, or this many times its core.
constexpr double kHopsOfATrial = 1e7;
constexpr double kGrowthOfATrial = 3;
/// Shares of an episode's time. Less exposure than the first is not worth a trial, and less than
/// the second tells too little.
constexpr double kLeastExposureToTry = 0.05;
constexpr double kLeastExposureToJudge = 0.25;
/// A flow that has stalled in a trial must not stall the job.
constexpr double kLeastGain = 0.01;

double DurationAlone(const Coast& coast) {
  return static_cast<double>(coast.repertoire->Together().Duration());
}

Gains::Case CaseOf(const Coast& coast, const Exposure& exposure) {
  const Episode& episode = coast.instance.episode;
  return {CollectiveKey(episode.signature, episode.group), episode.plan,
          SeverityOf(exposure.fairWork / exposure.time)};
}

Picoseconds EndOf(const Trial& trial, std::size_t entrant) {
  return trial.IsOver(entrant) ? std::ranges::max(trial.ExitsOf(entrant)) : trial.Now();
}

/// The share of its work that an entrant has done. It is judged at its bottleneck, since a lane
/// that lags elsewhere will catch up when others have finished.
double ProgressOf(const Trial& trial, std::size_t entrant, const Sharer& sharer) {
  if (trial.IsOver(entrant)) return 1;
  const Demand* bottleneck = sharer.bottleneck;
  if (bottleneck == nullptr || bottleneck->lanes.empty()) {
    bottleneck = &*std::ranges::max_element(sharer.demands, {}, [](const Demand& demand) {
      return demand.lanes.empty() ? 0 : demand.load;
    });
  }
  return trial.ProgressOf(entrant, bottleneck->lanes);
}

}  // namespace

Calibrator::Calibrator(const Stage& stage, const LinkShares& shares, Wake& wake)
    : m_stage(stage),
      m_shares(shares),
      m_wake(wake),
      m_sharesOfTrial(GraphOf(stage.live).PortCount()) {}

bool Calibrator::IsLong(const Coast& coast) const {
  return coast.repertoire->Together().Duration() > 2 * m_stage.Horizon();
}

void Calibrator::Price(Coast& coast) {
  const Gains::Case wanted = CaseOf(coast, coast.unpriced);
  const double span = std::min(DurationAlone(coast), static_cast<double>(m_stage.Horizon()));
  if (coast.unpriced.time >= kLeastExposureToTry * span && coast.isExposed &&
      m_gains.NeedsTrial(wanted))
    Try(coast);
  coast.severity = wanted.severity;
  coast.SetGain((IsLong(coast) ? m_gains.MeanFor(wanted) : m_gains.SampleFor(wanted)).value_or(1));
}

std::vector<Calibrator::Member> Calibrator::Gather(const Coast& first) const {
  const double span = std::min(DurationAlone(first), static_cast<double>(m_stage.Horizon()));
  std::vector<Member> members;
  std::unordered_set<const Sharer*> known;
  double hops = 0;
  const auto admit = [&](const Sharer* sharer) {
    if (!known.insert(sharer).second) return;
    const auto& coast = static_cast<const Coast&>(*sharer);
    members.push_back({&coast});
    hops += static_cast<double>(coast.repertoire->Together().effects.counters.hops) *
            std::min(1.0, span / DurationAlone(coast));
  };
  admit(&first);
  double mostHops = kHopsOfATrial;
  for (std::size_t i = 0; i < members.size() && (i == 0 || hops < mostHops); ++i) {
    std::ranges::for_each(m_shares.RivalsOf(*members[i].coast), admit);
    if (i == 0) mostHops = std::max(mostHops, kGrowthOfATrial * hops);
  }
  for (Member& member : members) {
    member.isJudged =
        IsLong(*member.coast) == IsLong(first) &&
        std::ranges::all_of(m_shares.RivalsOf(*member.coast),
                            [&](const Sharer* rival) { return known.contains(rival); });
  }
  return members;
}

void Calibrator::Try(const Coast& first) {
  std::vector<Member> members = Gather(first);
  // Short episodes keep their order of starting, as far back as that can matter to the first.
  const Picoseconds origin =
      IsLong(first) ? TimeOf(m_stage.live) : first.start - first.repertoire->Together().Duration();
  std::vector<Trial::Entrant> entrants;
  std::vector<std::size_t> judged;
  Picoseconds measuredFrom = 0;
  for (Member& member : members) {
    member.start = std::max<Picoseconds>(0, member.coast->start - origin);
    measuredFrom = std::max(measuredFrom, member.start);
    if (member.isJudged) judged.push_back(entrants.size());
    entrants.push_back({&member.coast->instance, member.start});
  }
  Trial trial(m_stage, entrants);
  if (IsLong(first)) {
    measuredFrom = trial.RunUntilSteady(m_stage.Horizon());
  } else {
    trial.RunUntil(measuredFrom);
    trial.RunUntilOver(judged);
  }
  if (!m_stage.source.MayGoOn()) return;
  const ns3::fabric::Effects effects = trial.Conclude();
  m_wake.AddIncidents(trial.Ports(), effects);
  m_hopsSimulated += effects.counters.hops;
  ++m_trials;
  if (trial.IsStuck()) {
    m_stage.log.Warn(
        "transfers that contend got stuck in a trial, and were taken to share their links fairly; "
        "with COASTING off the job may not finish");
    return;
  }

  const std::vector<Sharer> sharers = SharesIn(trial, members, measuredFrom);
  for (const std::size_t i : judged) {
    const auto time =
        static_cast<double>(EndOf(trial, i) - (trial.IsOver(i) ? members[i].start : measuredFrom));
    const Exposure& exposure = sharers[i].unpriced;
    if (exposure.time <= kLeastExposureToJudge * time) continue;
    const double work = ProgressOf(trial, i, sharers[i]) * DurationAlone(*members[i].coast);
    m_gains.Add(CaseOf(*members[i].coast, exposure),
                std::max(kLeastGain, (work - (time - exposure.time)) / exposure.fairWork));
  }
}

std::vector<Sharer> Calibrator::SharesIn(const Trial& trial, std::span<const Member> members,
                                         Picoseconds measuredFrom) {
  enum Step : std::uint8_t { Join, Measure, Leave };
  std::vector<std::tuple<Picoseconds, Step, std::size_t>> steps;
  std::vector<Sharer> sharers;
  for (std::size_t i = 0; i < members.size(); ++i) {
    sharers.push_back({members[i].coast->ports, members[i].coast->demands});
    steps.emplace_back(members[i].start, Join, i);
    if (!trial.IsOver(i)) steps.emplace_back(measuredFrom, Measure, i);
    steps.emplace_back(EndOf(trial, i), Leave, i);
  }
  std::ranges::sort(steps);
  std::vector<const Demand*> bottlenecks(members.size());
  for (const auto& [time, step, i] : steps) {
    if (step == Join) {
      m_sharesOfTrial.Add(sharers[i], time);
    } else if (step == Measure) {
      sharers[i].MeterUntil(time);
      sharers[i].unpriced = {};
      bottlenecks[i] = sharers[i].bottleneck;
    } else {
      m_sharesOfTrial.Remove(sharers[i], time);
      sharers[i].bottleneck = bottlenecks[i];
    }
  }
  return sharers;
}

}  // namespace railyard::coasting
