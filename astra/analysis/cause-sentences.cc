#include "astra/analysis/cause-sentences.h"

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

std::string CountOfFlows(std::uint32_t flows) {
  return fmt::format("{} flow{}", flows, flows == 1 ? "" : "s");
}

/// Other load balancers do not place a flow by its hash.
bool HashesFlows(const RunReport& report) {
  const auto balancer = report.settings.find("LOAD_BALANCER");
  return balancer == report.settings.end() || EqualsIgnoringCase(balancer->second, "ecmp");
}

std::string DescribeSlowLink(const Suspect& suspect, const FabricFacts& fabric,
                             const std::string& link) {
  const std::uint64_t rateBps =
      suspect.span != nullptr ? suspect.span->rateBps : fabric.Link(suspect.link).finalRateBps;
  return fmt::format("A slow link: {} ran at {} instead of the usual {}", link, FormatRate(rateBps),
                     FormatRate(fabric.UsualRateBps(suspect.link)));
}

std::string DescribeOversubscription(const Suspect& suspect, const FabricFacts& fabric,
                                     const std::string& link) {
  const FabricFacts::Siblings siblings = fabric.SiblingsOf(suspect.link);
  const std::string flows = CountOfFlows(suspect.span->flows);
  if (siblings.rateBelowBps <= siblings.rateBps || fabric.TierOf(siblings.node) <= kGpuTier) {
    return fmt::format("Oversubscription: {} brought more to {} than its {}", flows, link,
                       FormatRate(fabric.Link(suspect.link).rateBps));
  }
  return fmt::format(
      "Oversubscription: {} has {} below it and {} onwards ({:.3g}:1), so {} queued for {}",
      fabric.NameOfNode(siblings.node), FormatRate(siblings.rateBelowBps),
      FormatRate(siblings.rateBps),
      static_cast<double>(siblings.rateBelowBps) / static_cast<double>(siblings.rateBps), flows,
      link);
}

std::string DescribePauses(const Suspect& suspect, const RunReport& report,
                           const FabricFacts& fabric, const std::string& link) {
  const std::string root =
      suspect.root ? " behind a queue of other flows at link " + fabric.NameOfLink(*suspect.root)
                   : "";
  return fmt::format("{}: {} stood paused for {}{}",
                     report.network.pfcPauses > 0 ? "PFC" : "A lack of credits", link,
                     FormatDuration(fabric.Link(suspect.link).paused), root);
}

std::string DescribeCause(const Suspect& suspect, const RunReport& report,
                          const FabricFacts& fabric, const std::string& link) {
  switch (suspect.kind) {
    case CauseKind::SlowLink:
      return DescribeSlowLink(suspect, fabric, link);
    case CauseKind::Loss: {
      const std::uint64_t lost = fabric.Link(suspect.link).drops;
      return fmt::format("Loss: {} lost {} frame{}", link, lost, lost == 1 ? "" : "s");
    }
    case CauseKind::LongLink:
      return fmt::format("A long link: {} takes {} each way", link,
                         FormatDuration(fabric.Link(suspect.link).delay));
    case CauseKind::Pfc:
      return DescribePauses(suspect, report, fabric, link);
    case CauseKind::OtherTraffic:
      return fmt::format("Other traffic: flows of {} shared {}", suspect.rival, link);
    case CauseKind::Incast:
      return fmt::format("An incast: {} senders to {} at once queued {} at {}",
                         suspect.span->sources,
                         fabric.NameOfNode(suspect.span->sample.front().destination),
                         FormatBytes(suspect.span->peakQueueBytes), link);
    case CauseKind::Collision:
      return fmt::format(HashesFlows(report) ? fmt::runtime("A hash collision: {} hashed onto {}")
                                             : fmt::runtime("Uneven load balancing: {} met on {}"),
                         CountOfFlows(suspect.span->flows), link);
    default:
      return DescribeOversubscription(suspect, fabric, link);
  }
}

}  // namespace

std::string FormatShare(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

std::string FormatExcess(double excess, double ideal) {
  if (excess < ideal) return FormatShare(excess / ideal) + " above";
  return fmt::format("at {:.1f} times", 1 + excess / ideal);
}

std::string DescribeSuspect(const Suspect& suspect, std::size_t links, const RunReport& report,
                            const FabricFacts& fabric) {
  std::string link =
      fmt::format("{} link {}", fabric.TierOfLink(suspect.link), fabric.NameOfLink(suspect.link));
  if (links > 1) link += fmt::format(" (the worst of {} such links)", links);
  std::string text = DescribeCause(suspect, report, fabric, link);
  const std::uint64_t drops = fabric.Link(suspect.link).drops;
  if (drops > 0 && suspect.kind != CauseKind::Loss) {
    text += fmt::format(", with {} frames dropped there", drops);
  }
  return text;
}

}  // namespace railyard
