#include "astra/analysis/diagnosis.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include <fmt/core.h>

#include "astra/analysis/cause-sentences.h"
#include "astra/analysis/network-causes.h"

namespace railyard {
namespace {

/// Shares of the run: what a cause must cost to be named, with evidence and without, and how much
/// uncontended communication makes the network a limit.
constexpr double kLeastShareOfACause = 0.01;
constexpr double kLeastShareUnexplained = 0.1;
constexpr double kShareOfALimit = 0.25;

std::string AndOthers(std::size_t gpus) {
  return gpus > 1 ? fmt::format(" (the worst of {} on the critical path)", gpus) : "";
}

std::optional<Cause> FindSlowGpu(const PathRecord& path) {
  std::map<std::uint32_t, double> costOfRank;
  double costUs = 0;
  for (const PathStep& step : path.steps) {
    const RankPace& pace = path.ranks[step.rank];
    if (pace.compute <= pace.usualCompute || step.compute == 0) continue;
    const double extra = ToMicroseconds(step.compute) *
                         (1 - ToMicroseconds(pace.usualCompute) / ToMicroseconds(pace.compute));
    costOfRank[step.rank] += extra;
    costUs += extra;
  }
  if (costOfRank.empty()) return std::nullopt;
  const std::uint32_t rank =
      std::ranges::max_element(costOfRank, {}, [](auto& entry) { return entry.second; })->first;
  const RankPace& pace = path.ranks[rank];
  return Cause{CauseKind::SlowGpu,
               fmt::format("A slow GPU: GPU {}{} computed for {} where its peers took {}, and the "
                           "job waited for it.",
                           rank, AndOthers(costOfRank.size()), FormatDuration(pace.compute),
                           FormatDuration(pace.usualCompute)),
               costUs};
}

std::optional<Cause> FindLateGpu(const PathRecord& path) {
  if (path.steps.empty()) return std::nullopt;
  const PathStep& first = path.steps.front();
  const RankPace& pace = path.ranks[first.rank];
  const Picoseconds lateness = std::min(pace.start - pace.usualStart, first.idle);
  if (lateness <= 0) return std::nullopt;
  return Cause{
      CauseKind::LateGpu,
      fmt::format("A late GPU: GPU {} started {} after its peers, and the job waited for it.",
                  first.rank, FormatDuration(lateness)),
      ToMicroseconds(lateness)};
}

/// Whatever slows one stage idles the others, so only the rest of the bubble counts as a cause.
Cause FindBubble(const JobRecord& job, const std::vector<Cause>& others) {
  double costUs = ToMicroseconds(job.bubble);
  for (const Cause& other : others) costUs -= other.costUs;
  return {CauseKind::Bubble,
          fmt::format("The pipeline bubble: the last GPU to finish waited {} for other stages.",
                      FormatDuration(job.bubble)),
          costUs};
}

std::optional<Cause> JudgeJob(const PathSplit& split, bool isContended, bool hasLinks) {
  const double total = split.Total();
  // An excess that no cause accounts for is nothing to call close.
  const bool hasIdeal = hasLinks && !isContended && split.uncontended > 0 &&
                        split.excess < kShareOfALimit * split.uncontended;
  const std::string closeness = hasIdeal
                                    ? fmt::format("ran within {} of their uncontended time",
                                                  FormatShare(split.excess / split.uncontended))
                                    : "";
  const double share = (split.uncontended + (isContended ? 0 : split.excess)) / total;
  if (share < kShareOfALimit) {
    if (isContended && (split.uncontended + split.excess) / total >= kShareOfALimit)
      return std::nullopt;
    return Cause{CauseKind::None,
                 fmt::format("The network is not the limit: compute is {} of the critical path and "
                             "collectives are {}{}.",
                             FormatShare(split.compute / total),
                             FormatShare((split.uncontended + split.excess) / total),
                             hasIdeal ? "; they " + closeness : "")};
  }
  const std::string& largest = std::ranges::max_element(split.uncontendedOf, {}, [](auto& entry) {
                                 return entry.second;
                               })->first;
  std::string opening = "Link rates and latency: collectives take";
  if (isContended)
    opening = "Link rates and latency: without any contention, collectives would still take";
  if (hasIdeal)
    opening = "Link rates and latency, not contention: collectives " + closeness + ", yet take";
  return Cause{CauseKind::Bandwidth,
               fmt::format("{} {} of the critical path, the largest part being the {}.", opening,
                           FormatShare(share), largest),
               share * total};
}

/// Even what hid behind compute in the recording might not on this network.
Cause JudgeUnsimulated(const JobRecord& job) {
  const auto& [sources, exposed] = job.unsimulated;
  const std::string cost =
      exposed > 0 ? fmt::format(" At its recorded speed it is {} of the time.",
                                FormatShare(ToMicroseconds(exposed) / ToMicroseconds(job.time)))
                  : "";
  return {
      CauseKind::Unsimulated,
      fmt::format("The network cannot be judged from this replay: the communication of {}{} "
                  "is not simulated.{}",
                  sources.front().name,
                  sources.size() > 1 ? fmt::format(" and {} more", sources.size() - 1) : "", cost),
      ToMicroseconds(exposed)};
}

/// None of them clears a network that was not simulated.
std::vector<Cause> VerdictsOn(const RunReport& report, const PathSplit& split, bool isContended) {
  const JobRecord& job = report.job;
  std::vector<Cause> verdicts;
  if (const auto verdict = JudgeJob(split, isContended, !report.network.links.empty())) {
    verdicts.push_back(*verdict);
  }
  const bool clears = !verdicts.empty() && verdicts.front().kind == CauseKind::None;
  if (!job.unsimulated.sources.empty()) {
    if (clears) verdicts.clear();
    verdicts.push_back(JudgeUnsimulated(job));
  } else if (clears && job.collectives.empty()) {
    verdicts.front().sentence =
        "No collective or message ran, so this says nothing of the network.";
  }
  return verdicts;
}

Cause JudgeFlows(const TrafficRecord& traffic) {
  return {
      CauseKind::None,
      fmt::format("The network is not the limit: flows took {:.2f} times their uncontended time "
                  "on average, and {:.2f} times at the 99th percentile.",
                  traffic.slowdown.mean, traffic.slowdown.p99)};
}

/// The time that shares are taken of.
double WholeUs(const JobRecord& job, const PathSplit& split) {
  if (job.ranks > 0 || !job.traffic) return split.Total();
  double whole = 0;
  for (const FlowRecord& flow : job.traffic->longest) whole += ToMicroseconds(flow.duration);
  return whole;
}

}  // namespace

PathSplit SplitOf(const PathRecord& path) {
  PathSplit split;
  for (const PathStep& step : path.steps) {
    split.compute += ToMicroseconds(step.compute);
    split.idle += ToMicroseconds(step.idle);
    if (!step.collective) continue;
    const CollectiveClass& collective = path.classes[*step.collective];
    const double time = ToMicroseconds(step.communication);
    const double uncontended =
        collective.ideal == 0 ? time : std::min(time, ToMicroseconds(collective.ideal) * step.runs);
    split.uncontendedOf[LabelOf(collective)] += uncontended;
    split.uncontended += uncontended;
    split.excess += time - uncontended;
  }
  return split;
}

std::vector<Cause> Diagnose(const RunReport& report, const FabricFacts& fabric) {
  const JobRecord& job = report.job;
  const PathSplit split = SplitOf(job.path);
  const double wholeUs = WholeUs(job, split);
  const bool isWhole = job.unsimulated.sources.empty();
  if (wholeUs <= 0) return isWhole ? std::vector<Cause>() : std::vector{JudgeUnsimulated(job)};
  const auto isMinor = [&](const Cause& cause) {
    const bool isUnexplained = cause.kind == CauseKind::Unexplained;
    return cause.costUs < wholeUs * (isUnexplained ? kLeastShareUnexplained : kLeastShareOfACause);
  };

  std::vector<Cause> causes = FindNetworkCauses(report, fabric);
  std::erase_if(causes, isMinor);
  const bool isContended = !causes.empty();
  for (const std::optional<Cause>& cause : {FindSlowGpu(job.path), FindLateGpu(job.path)}) {
    if (cause) causes.push_back(*cause);
  }
  causes.push_back(FindBubble(job, causes));
  std::erase_if(causes, isMinor);
  std::ranges::stable_sort(causes, std::greater(), &Cause::costUs);

  if (job.complete && job.ranks > 0) {
    std::ranges::copy(VerdictsOn(report, split, isContended), std::back_inserter(causes));
  } else if (job.complete && job.traffic && !isContended) {
    causes.push_back(JudgeFlows(*job.traffic));
  }
  for (Cause& cause : causes) cause.share = cause.costUs / wholeUs;
  return causes;
}

}  // namespace railyard
