#include "astra/analysis/network-causes.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "astra/analysis/cause-sentences.h"
#include "astra/analysis/suspects.h"

namespace railyard {
namespace {

/// Headers and the hops between switches, which an ideal time leaves out, mostly stay under this.
constexpr double kExcessOfNoConcern = 0.05;

/// In picoseconds, of which many flows together can have more than an integer holds.
struct Delay {
  double ideal = 0;
  double excess = 0;
  std::uint64_t victims = 0;

  void Add(const Delay& other) {
    ideal += other.ideal;
    excess += other.excess;
    victims += other.victims;
  }
  bool IsOfConcern() const { return ideal > 0 && excess > kExcessOfNoConcern * ideal; }
};

/// The sum of what is put down to one kind of cause.
struct Charge {
  struct OfLink {
    double excess = 0;
    double worstExcess = 0;
    Suspect worst;
  };

  Delay total;
  std::map<std::string, Delay> byVictim;
  std::map<std::uint32_t, OfLink> byLink;
};

class Ledger {
 public:
  Ledger(const RunReport& report, const FabricFacts& fabric)
      : m_report(report), m_fabric(fabric), m_finder(report, fabric) {}

  void ChargePath(const PathRecord& path) {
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
      const std::optional<Suspect> suspect =
          m_finder.Find({groups[step.group], groups[step.group], step.begin, step.end});
      const std::optional<std::uint32_t> longLink = m_fabric.LongLinkAmong(groups[step.group]);
      // With no trouble seen, what even the fastest run took is the collective's own.
      Delay delay = delayOver(suspect || longLink ? collective.ideal : collective.fastest);
      if (longLink) ChargeDistance(*longLink, suspect.has_value(), LabelOf(collective), delay);
      if (delay.IsOfConcern()) Add(suspect, LabelOf(collective), delay);
    }
  }

  void ChargeFlow(const FlowRecord& flow) {
    const std::optional<Suspect> suspect = m_finder.Find(
        {{&flow.source, 1}, {&flow.destination, 1}, flow.start, flow.start + flow.duration});
    auto ideal = static_cast<double>(flow.ideal);
    if (suspect && suspect->kind == CauseKind::SlowLink) {
      // A flow's ideal time takes the topology's rates as they are.
      const auto timeAt = [&](std::uint64_t rateBps) {
        return static_cast<double>(flow.bytes) * 8 * kSecond / static_cast<double>(rateBps);
      };
      const double usual = timeAt(m_fabric.UsualRateBps(suspect->link));
      ideal = std::max(usual, ideal - timeAt(m_fabric.Link(suspect->link).rateBps) + usual);
    }
    const Delay delay{ideal, static_cast<double>(flow.duration) - ideal, 1};
    if (delay.IsOfConcern()) Add(suspect, "", delay);
  }

  std::vector<Cause> Causes() const {
    std::vector<Cause> causes;
    for (const auto& [kind, charge] : m_charges) {
      Cause cause{.kind = kind, .costUs = charge.total.excess / kMicrosecond};
      if (charge.byLink.empty()) {
        cause.sentence = fmt::format(
            "Something other than a long queue, a pause or loss {}: flows that share their own "
            "GPU's link, a window, or the latency of the hops between switches.",
            DescribeEffect(charge));
      } else {
        const auto worst = std::ranges::max_element(
            charge.byLink, {}, [](const auto& entry) { return entry.second.excess; });
        cause.link = worst->first;
        cause.sentence = fmt::format(
            "{}, which {}.",
            DescribeSuspect(worst->second.worst, charge.byLink.size(), m_report, m_fabric),
            DescribeEffect(charge));
      }
      causes.push_back(std::move(cause));
    }
    return causes;
  }

 private:
  /// Takes a long link's part out of `delay`: all of it, or beside other trouble a round trip.
  void ChargeDistance(std::uint32_t link, bool hasOtherTrouble, const std::string& victim,
                      Delay& delay) {
    Delay distance = delay;
    const double roundTrips =
        2.0 * static_cast<double>(m_fabric.Link(link).delay) * static_cast<double>(delay.victims);
    if (hasOtherTrouble) distance.excess = std::min(delay.excess, roundTrips);
    Add(Suspect{CauseKind::LongLink, link}, victim, distance);
    delay.excess -= distance.excess;
  }

  void Add(const std::optional<Suspect>& suspect, const std::string& victim, const Delay& delay) {
    Charge& charge = m_charges[suspect ? suspect->kind : CauseKind::Unexplained];
    charge.total.Add(delay);
    charge.byVictim[victim].Add(delay);
    if (!suspect) return;
    // A slow link is slow both ways.
    const bool isKnownInReverse =
        suspect->kind == CauseKind::SlowLink && charge.byLink.contains(ReverseOf(suspect->link));
    Charge::OfLink& link =
        charge.byLink[isKnownInReverse ? ReverseOf(suspect->link) : suspect->link];
    link.excess += delay.excess;
    if (delay.excess <= link.worstExcess) return;
    link.worstExcess = delay.excess;
    link.worst = *suspect;
  }

  /// "held the DP all_reduce 41% above its uncontended time".
  static std::string DescribeEffect(const Charge& charge) {
    const auto& [victim, delay] = *std::ranges::max_element(
        charge.byVictim, {}, [](const auto& entry) { return entry.second.excess; });
    const std::string excess = FormatExcess(delay.excess, delay.ideal);
    if (!victim.empty()) return fmt::format("held the {} {} its uncontended time", victim, excess);
    if (delay.victims == 1) return fmt::format("held 1 flow {} its uncontended time", excess);
    return fmt::format("held {} flows {} their uncontended time", delay.victims, excess);
  }

  const RunReport& m_report;
  const FabricFacts& m_fabric;
  SuspectFinder m_finder;
  std::map<CauseKind, Charge> m_charges;
};

}  // namespace

std::vector<Cause> FindNetworkCauses(const RunReport& report, const FabricFacts& fabric) {
  if (report.network.links.empty()) return {};
  Ledger ledger(report, fabric);
  ledger.ChargePath(report.job.path);
  if (report.job.ranks == 0 && report.job.traffic) {
    for (const FlowRecord& flow : report.job.traffic->longest) ledger.ChargeFlow(flow);
  }
  return ledger.Causes();
}

}  // namespace railyard
