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

std::string DescribeSlowLink(const Bottleneck& bottleneck, const FabricFacts& fabric,
                             const std::string& link) {
  const std::uint64_t rateBps = bottleneck.span != nullptr
                                    ? bottleneck.span->rateBps
                                    : fabric.Link(bottleneck.link).finalRateBps;
  return fmt::format("A slow link: {} ran at {} instead of the usual {}", link, FormatRate(rateBps),
                     FormatRate(fabric.UsualRateBps(bottleneck.link)));
}

std::string DescribeOversubscription(const Bottleneck& bottleneck, const FabricFacts& fabric,
                                     const std::string& link) {
  const FabricFacts::Siblings siblings = fabric.SiblingsOf(bottleneck.link);
  const std::string flows = CountOfFlows(bottleneck.span->flows);
  if (siblings.rateBelowBps <= siblings.rateBps || fabric.TierOf(siblings.node) <= kGpuTier) {
    return fmt::format("Oversubscription: {} brought more to {} than its {}", flows, link,
                       FormatRate(fabric.Link(bottleneck.link).rateBps));
  }
  return fmt::format(
      "Oversubscription: {} has {} below it and {} onwards ({:.3g}:1), so {} queued for {}",
      fabric.NameOfNode(siblings.node), FormatRate(siblings.rateBelowBps),
      FormatRate(siblings.rateBps),
      static_cast<double>(siblings.rateBelowBps) / static_cast<double>(siblings.rateBps), flows,
      link);
}

std::string DescribePauses(const Bottleneck& bottleneck, const RunReport& report,
                           const FabricFacts& fabric, const std::string& link) {
  const std::string root = bottleneck.root ? " behind a queue of other flows at link " +
                                                 fabric.NameOfLink(*bottleneck.root)
                                           : "";
  return fmt::format("{}: {} stood paused for {}{}",
                     report.network.pfcPauses > 0 ? "PFC" : "A lack of credits", link,
                     FormatDuration(fabric.Link(bottleneck.link).paused), root);
}

std::string DescribeCause(const Bottleneck& bottleneck, const RunReport& report,
                          const FabricFacts& fabric, const std::string& link) {
  switch (bottleneck.kind) {
    case CauseKind::SlowLink:
      return DescribeSlowLink(bottleneck, fabric, link);
    case CauseKind::Loss: {
      const std::uint64_t lost = fabric.Link(bottleneck.link).drops;
      return fmt::format("Loss: {} lost {} frame{}", link, lost, lost == 1 ? "" : "s");
    }
    case CauseKind::LongLink:
      return fmt::format("A long link: {} takes {} each way", link,
                         FormatDuration(fabric.Link(bottleneck.link).delay));
    case CauseKind::Pfc:
      return DescribePauses(bottleneck, report, fabric, link);
    case CauseKind::OtherTraffic:
      return fmt::format("Other traffic: flows of {} shared {}", bottleneck.otherTraffic, link);
    case CauseKind::Incast:
      return fmt::format("An incast: {} senders to {} at once queued {} at {}",
                         bottleneck.span->sources,
                         fabric.NameOfNode(bottleneck.span->sample.front().destination),
                         FormatBytes(bottleneck.span->peakQueueBytes), link);
    case CauseKind::Collision:
      return fmt::format(HashesFlows(report) ? fmt::runtime("A hash collision: {} hashed onto {}")
                                             : fmt::runtime("Uneven load balancing: {} met on {}"),
                         CountOfFlows(bottleneck.span->flows), link);
    default:
      return DescribeOversubscription(bottleneck, fabric, link);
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

std::string DescribeBottleneck(const Bottleneck& bottleneck, std::size_t links,
                               const RunReport& report, const FabricFacts& fabric) {
  std::string link = fmt::format("{} link {}", fabric.TierOfLink(bottleneck.link),
                                 fabric.NameOfLink(bottleneck.link));
  if (links > 1) link += fmt::format(" (the worst of {} such links)", links);
  std::string text = DescribeCause(bottleneck, report, fabric, link);
  const std::uint64_t drops = fabric.Link(bottleneck.link).drops;
  if (drops > 0 && bottleneck.kind != CauseKind::Loss) {
    text += fmt::format(", with {} frames dropped there", drops);
  }
  return text;
}

}  // namespace railyard
