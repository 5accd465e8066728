#include "astra/analysis/network-causes.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "astra/analysis/bottlenecks.h"
#include "astra/analysis/cause-sentences.h"

namespace railyard {
namespace {

/// Headers and the hops between switches, which an ideal time leaves out, mostly stay under this.
constexpr double kExcessOfNoConcern = 0.05;

/// In picoseconds, of which many flows together can have more than an integer holds.
struct Delay {
  double ideal = 0;
  double excess = 0;
  std::uint64_t count = 0;

  void Add(const Delay& other) {
    ideal += other.ideal;
    excess += other.excess;
    count += other.count;
  }
  bool IsOfConcern() const { return ideal > 0 && excess > kExcessOfNoConcern * ideal; }
};

/// The sum of what is put down to one kind of cause.
struct DelayOfCause {
  struct OfLink {
    double excess = 0;
    double worstExcess = 0;
    Bottleneck worst;
  };

  Delay total;
  std::map<std::string, Delay> byLabel;
  std::map<std::uint32_t, OfLink> byLink;
};

class DelayAttribution {
 public:
  DelayAttribution(const RunReport& report, const FabricFacts& fabric)
      : m_report(report), m_fabric(fabric), m_finder(report, fabric) {}

  void AttributePath(const PathRecord& path) {
    std::vector<std::vector<std::uint32_t>> groups = path.groups;
    for (std::vector<std::uint32_t>& members : groups) {
      for (std::uint32_t& member : members) member = m_fabric.NodeOfGpu(member);
      std::ranges::sort(members);
    }
    for (const PathStep& step : path.steps) {
      if (!step.collective) continue;
      const CollectiveClass& collective = path.classes[*step.collective];
      const auto delayOver = [&](Picoseconds time) {
        const double ideal = static_cast<double>(time) * step.runs;
        return Delay{ideal, static_cast<double>(step.communication) - ideal, step.runs};
      };
      if (!delayOver(collective.ideal).IsOfConcern()) continue;
      const std::optional<Bottleneck> bottleneck =
          m_finder.Find({groups[step.group], groups[step.group], step.begin, step.end});
      const std::optional<std::uint32_t> longLink = m_fabric.LongLinkAmong(groups[step.group]);
      // With no trouble seen, what even the fastest run took is the collective's own.
      Delay delay = delayOver(bottleneck || longLink ? collective.ideal : collective.fastest);
      if (longLink)
        AttributeDistance(*longLink, bottleneck.has_value(), LabelOf(collective), delay);
      if (delay.IsOfConcern()) Add(bottleneck, LabelOf(collective), delay);
    }
  }

  void AttributeFlow(const FlowRecord& flow) {
    const std::optional<Bottleneck> bottleneck = m_finder.Find(
        {{&flow.source, 1}, {&flow.destination, 1}, flow.start, flow.start + flow.duration});
    auto ideal = static_cast<double>(flow.ideal);
    if (bottleneck && bottleneck->kind == CauseKind::SlowLink) {
      // A flow's ideal time takes the topology's rates as they are.
      const auto timeAt = [&](std::uint64_t rateBps) {
        return static_cast<double>(flow.bytes) * 8 * kSecond / static_cast<double>(rateBps);
      };
      const double usual = timeAt(m_fabric.UsualRateBps(bottleneck->link));
      ideal = std::max(usual, ideal - timeAt(m_fabric.Link(bottleneck->link).rateBps) + usual);
    }
    const Delay delay{ideal, static_cast<double>(flow.duration) - ideal, 1};
    if (delay.IsOfConcern()) Add(bottleneck, "", delay);
  }

  std::vector<Cause> Causes() const {
    std::vector<Cause> causes;
    for (const auto& [kind, attributed] : m_delayOfCause) {
      Cause cause{.kind = kind, .costUs = attributed.total.excess / kMicrosecond};
      if (attributed.byLink.empty()) {
        cause.sentence = fmt::format(
            "Something other than a long queue, a pause or loss {}: flows that share their own "
            "GPU's link, a window, or the latency of the hops between switches.",
            DescribeEffect(attributed));
      } else {
        const auto worst = std::ranges::max_element(
            attributed.byLink, {}, [](const auto& entry) { return entry.second.excess; });
        cause.link = worst->first;
        cause.sentence = fmt::format(
            "{}, which {}.",
            DescribeBottleneck(worst->second.worst, attributed.byLink.size(), m_report, m_fabric),
            DescribeEffect(attributed));
      }
      causes.push_back(std::move(cause));
    }
    return causes;
  }

 private:
  /// Takes a long link's part out of `delay`: all of it, or beside other trouble a round trip.
  void AttributeDistance(std::uint32_t link, bool hasOtherTrouble, const std::string& label,
                         Delay& delay) {
    Delay distance = delay;
    const double roundTrips =
        2.0 * static_cast<double>(m_fabric.Link(link).delay) * static_cast<double>(delay.count);
    if (hasOtherTrouble) distance.excess = std::min(delay.excess, roundTrips);
    Add(Bottleneck{CauseKind::LongLink, link}, label, distance);
    delay.excess -= distance.excess;
  }

  void Add(const std::optional<Bottleneck>& bottleneck, const std::string& label,
           const Delay& delay) {
    DelayOfCause& attributed =
        m_delayOfCause[bottleneck ? bottleneck->kind : CauseKind::Unexplained];
    attributed.total.Add(delay);
    attributed.byLabel[label].Add(delay);
    if (!bottleneck) return;
    // A slow link is slow both ways.
    const bool isKnownInReverse = bottleneck->kind == CauseKind::SlowLink &&
                                  attributed.byLink.contains(ReverseOf(bottleneck->link));
    DelayOfCause::OfLink& link =
        attributed.byLink[isKnownInReverse ? ReverseOf(bottleneck->link) : bottleneck->link];
    link.excess += delay.excess;
    if (delay.excess <= link.worstExcess) return;
    link.worstExcess = delay.excess;
    link.worst = *bottleneck;
  }

  /// "held the DP all_reduce 41% above its uncontended time".
  static std::string DescribeEffect(const DelayOfCause& attributed) {
    const auto& [label, delay] = *std::ranges::max_element(
        attributed.byLabel, {}, [](const auto& entry) { return entry.second.excess; });
    const std::string excess = FormatExcess(delay.excess, delay.ideal);
    if (!label.empty()) return fmt::format("held the {} {} its uncontended time", label, excess);
    if (delay.count == 1) return fmt::format("held 1 flow {} its uncontended time", excess);
    return fmt::format("held {} flows {} their uncontended time", delay.count, excess);
  }

  const RunReport& m_report;
  const FabricFacts& m_fabric;
  BottleneckFinder m_finder;
  std::map<CauseKind, DelayOfCause> m_delayOfCause;
};

}  // namespace

std::vector<Cause> FindNetworkCauses(const RunReport& report, const FabricFacts& fabric) {
  if (report.network.links.empty()) return {};
  DelayAttribution attribution(report, fabric);
  attribution.AttributePath(report.job.path);
  if (report.job.ranks == 0 && report.job.traffic) {
    for (const FlowRecord& flow : report.job.traffic->longest) attribution.AttributeFlow(flow);
  }
  return attribution.Causes();
}

}  // namespace railyard
