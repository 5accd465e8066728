#include "astra/analysis/bottlenecks.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

bool Overlaps(const CongestionSpan& span, const DelayedTraffic& traffic) {
  return span.begin <= traffic.end && span.end >= traffic.begin;
}

/// The part of a span's congestion that falls in the traffic's time, were it spread evenly.
double CongestionDuring(const CongestionSpan& span, const DelayedTraffic& traffic) {
  const Picoseconds shared = std::min(span.end, traffic.end) - std::max(span.begin, traffic.begin);
  if (shared <= 0) return 0;
  return static_cast<double>(span.congested) * static_cast<double>(shared) /
         static_cast<double>(span.end - span.begin);
}

/// The queue of a port that is paused this much is not its own doing.
bool IsHeldByPfc(const CongestionSpan& span) {
  return span.paused > span.congested / 10;
}

}  // namespace

BottleneckFinder::BottleneckFinder(const RunReport& report, const FabricFacts& fabric)
    : m_report(report),
      m_fabric(fabric),
      m_flowsToNode(report.network.topology.nodes.size()),
      m_slowLinksOfGpu(m_flowsToNode.size()),
      m_jobOfNode(m_flowsToNode.size()) {
  for (std::size_t job = 0; job < report.job.jobs.size(); ++job) {
    for (const std::uint32_t gpu : report.job.jobs[job].gpus)
      m_jobOfNode[fabric.NodeOfGpu(gpu)] = job;
  }
  IndexSampledFlows();
  for (std::uint32_t link = 0; link < report.network.links.size(); ++link) {
    const LinkRecord& record = fabric.Link(link);
    if (fabric.TierOf(record.from) == kGpuTier && record.bytes > 0 &&
        fabric.IsSlow(link, record.finalRateBps)) {
      m_slowLinksOfGpu[record.from].push_back(link);
    }
  }
}

void BottleneckFinder::IndexSampledFlows() {
  for (const PortHistory& port : m_report.network.congestion) {
    for (const CongestionSpan& span : port.spans) {
      for (const QueuedFlow& flow : span.sample) {
        FlowsToNode& flows = m_flowsToNode[flow.destination];
        flows.all.push_back({port.link, &span, &flow});
        flows.longest = std::max(flows.longest, span.end - span.begin);
      }
    }
  }
  for (FlowsToNode& flows : m_flowsToNode) {
    std::ranges::stable_sort(flows.all, {}, [](const SampledFlow& at) { return at.span->begin; });
  }
}

std::optional<Bottleneck> BottleneckFinder::Find(const DelayedTraffic& traffic) const {
  const std::vector<CongestedLink> links = CongestedLinksOf(traffic);
  for (const CongestedLink& congested : links) {
    if (m_fabric.IsSlow(congested.link, congested.span->rateBps)) {
      return Bottleneck{CauseKind::SlowLink, congested.link, congested.span};
    }
  }
  if (const auto link = SlowGpuLinkOf(traffic)) return Bottleneck{CauseKind::SlowLink, *link};
  for (const CongestedLink& congested : links) {
    if (congested.span->lostFrames > 0)
      return Bottleneck{CauseKind::Loss, ReverseOf(congested.link), congested.span};
  }
  if (links.empty()) return std::nullopt;

  const CongestedLink& worst = links.front();
  if (!IsHeldByPfc(*worst.span)) return ClassifyQueue(worst, traffic);
  const std::optional<std::uint32_t> root = RootOfPauses(worst.link, traffic);
  const auto atRoot =
      std::ranges::find_if(links, [&](auto& congested) { return congested.link == root; });
  if (atRoot != links.end()) return ClassifyQueue(*atRoot, traffic);
  return Bottleneck{CauseKind::Pfc, worst.link, worst.span, root};
}

/// By link, and then in time.
std::vector<BottleneckFinder::SampledFlow> BottleneckFinder::SampledFlowsOf(
    const DelayedTraffic& traffic) const {
  const bool isFlow = m_report.job.ranks == 0;
  std::vector<SampledFlow> found;
  for (const std::uint32_t receiver : traffic.receivers) {
    const FlowsToNode& flows = m_flowsToNode[receiver];
    auto at = std::ranges::lower_bound(flows.all, traffic.begin - flows.longest, {},
                                       [](const SampledFlow& other) { return other.span->begin; });
    for (; at != flows.all.end() && at->span->begin <= traffic.end; ++at) {
      if (!Overlaps(*at->span, traffic)) continue;
      // A large incast outgrows its sample, but whatever goes to a GPU is likely to be in its last
      // queue.
      const bool isInIncast = m_fabric.Link(at->link).to == receiver &&
                              at->span->sources > at->span->sample.size() && isFlow;
      const bool isOwn = std::ranges::binary_search(traffic.senders, at->flow->source) ||
                         m_fabric.TierOf(at->flow->source) == kNvSwitchTier;
      if (isInIncast || isOwn) found.push_back(*at);
    }
  }
  const auto place = [](const SampledFlow& at) { return std::pair(at.link, at.span); };
  std::ranges::sort(found, {}, place);
  const auto isSame = [&](const SampledFlow& a, const SampledFlow& b) {
    return place(a) == place(b);
  };
  found.erase(std::unique(found.begin(), found.end(), isSame), found.end());
  return found;
}

/// The worst first: by how long the link was congested, and with how many other flows.
std::vector<BottleneckFinder::CongestedLink> BottleneckFinder::CongestedLinksOf(
    const DelayedTraffic& traffic) const {
  const auto weightOf = [&](const CongestionSpan& span) {
    const std::uint32_t others = IsHeldByPfc(span) ? 1 : std::max(span.flows, 2U) - 1;
    return CongestionDuring(span, traffic) * others;
  };
  const auto rankOf = [&](const CongestionSpan& span) {
    return std::pair(span.lostFrames, weightOf(span));
  };
  std::vector<CongestedLink> links;
  for (const SampledFlow& at : SampledFlowsOf(traffic)) {
    if (links.empty() || links.back().link != at.link) links.push_back({at.link, at.span});
    CongestedLink& congested = links.back();
    congested.weight += weightOf(*at.span);
    if (rankOf(*at.span) > rankOf(*congested.span)) congested.span = at.span;
  }
  std::ranges::stable_sort(links, std::greater(), &CongestedLink::weight);
  return links;
}

std::optional<std::uint32_t> BottleneckFinder::SlowGpuLinkOf(const DelayedTraffic& traffic) const {
  const auto uses = [&](std::uint32_t link, std::span<const std::uint32_t> partners) {
    const LinkRecord& record = m_fabric.Link(link);
    if (m_fabric.TierOf(record.to) == kGpuTier)
      return std::ranges::binary_search(partners, record.to);
    const bool isNvlink = m_fabric.TierOf(record.to) == kNvSwitchTier;
    return std::ranges::any_of(partners, [&](std::uint32_t partner) {
      return partner != record.from &&
             (m_fabric.DomainOf(partner) == m_fabric.DomainOf(record.from)) == isNvlink;
    });
  };
  for (const std::uint32_t sender : traffic.senders) {
    for (const std::uint32_t link : m_slowLinksOfGpu[sender]) {
      if (uses(link, traffic.receivers)) return link;
    }
  }
  return std::nullopt;
}

/// Follows the pauses downstream, at each switch to the port that was congested longest.
std::optional<std::uint32_t> BottleneckFinder::RootOfPauses(std::uint32_t link,
                                                            const DelayedTraffic& traffic) const {
  constexpr int kLongestChain = 16;
  for (int hops = 0; hops < kLongestChain; ++hops) {
    CongestedLink worst;
    for (const std::uint32_t next : m_fabric.LinksFrom(m_fabric.Link(link).to)) {
      for (const CongestionSpan& span : m_fabric.SpansOf(next)) {
        const double weight =
            CongestionDuring(span, traffic) * static_cast<double>(span.peakQueueBytes);
        if (weight > worst.weight) worst = {next, &span, weight};
      }
    }
    if (worst.span == nullptr) break;
    if (!IsHeldByPfc(*worst.span)) return worst.link;
    link = worst.link;
  }
  return std::nullopt;
}

Bottleneck BottleneckFinder::ClassifyQueue(const CongestedLink& congested,
                                           const DelayedTraffic& traffic) const {
  const CongestionSpan& span = *congested.span;
  Bottleneck bottleneck{
      CauseKind::Oversubscription, congested.link, &span, {}, OtherTrafficIn(span, traffic)};
  const FabricFacts::Siblings siblings = m_fabric.SiblingsOf(congested.link);
  const bool entersGpu = m_fabric.TierOf(m_fabric.Link(congested.link).to) == kGpuTier;
  // A GPU with several links could have taken each sender on another.
  const std::size_t sendersThatFit = entersGpu ? siblings.links.size() : 1;
  if (!bottleneck.otherTraffic.empty()) {
    bottleneck.kind = CauseKind::OtherTraffic;
  } else if (span.destinations == 1 && span.sources > sendersThatFit) {
    bottleneck.kind = CauseKind::Incast;
  } else if (span.flows > 1 && siblings.links.size() > 1 &&
             (entersGpu || !IsOversubscribed(siblings, traffic))) {
    bottleneck.kind = CauseKind::Collision;
  }
  return bottleneck;
}

std::string BottleneckFinder::OtherTrafficIn(const CongestionSpan& span,
                                             const DelayedTraffic& traffic) const {
  if (m_report.job.ranks == 0) return "";
  for (const QueuedFlow& flow : span.sample) {
    if (flow.isPlayed) return "the background traffic";
    const std::optional<std::size_t> job = m_jobOfNode[flow.destination];
    if (job && job != m_jobOfNode[traffic.receivers.front()]) {
      return fmt::format("job {} ({})", *job, m_report.job.jobs[*job].name);
    }
  }
  return "";
}

/// Whether the GPUs that met on these links could not have fitted, however well they were spread.
bool BottleneckFinder::IsOversubscribed(const FabricFacts::Siblings& siblings,
                                        const DelayedTraffic& traffic) const {
  if (siblings.rateBelowBps <= siblings.rateBps) return false;
  std::uint64_t gpus = 0;
  for (const std::uint32_t link : siblings.links) {
    std::uint32_t most = 0;
    for (const CongestionSpan& span : m_fabric.SpansOf(link)) {
      if (Overlaps(span, traffic)) most = std::max(most, std::min(span.sources, span.destinations));
    }
    gpus += most;
  }
  return gpus * m_fabric.UsualNicRateBps() > siblings.rateBps;
}

}  // namespace railyard
