#include "astra/analysis/suspects.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

bool Overlaps(const CongestionSpan& span, const Victim& victim) {
  return span.begin <= victim.end && span.end >= victim.begin;
}

/// The part of a span's congestion that falls in a victim's time, were it spread evenly.
double CongestionDuring(const CongestionSpan& span, const Victim& victim) {
  const Picoseconds shared = std::min(span.end, victim.end) - std::max(span.begin, victim.begin);
  if (shared <= 0) return 0;
  return static_cast<double>(span.congested) * static_cast<double>(shared) /
         static_cast<double>(span.end - span.begin);
}

/// The queue of a port that is paused this much is not its own doing.
bool IsHeldByPfc(const CongestionSpan& span) {
  return span.paused > span.congested / 10;
}

}  // namespace

SuspectFinder::SuspectFinder(const RunReport& report, const FabricFacts& fabric)
    : m_report(report),
      m_fabric(fabric),
      m_sightings(report.network.topology.nodes.size()),
      m_slowLinksOfGpu(m_sightings.size()),
      m_jobOfNode(m_sightings.size()) {
  for (std::size_t job = 0; job < report.job.jobs.size(); ++job) {
    for (const std::uint32_t gpu : report.job.jobs[job].gpus)
      m_jobOfNode[fabric.NodeOfGpu(gpu)] = job;
  }
  IndexSightings();
  for (std::uint32_t link = 0; link < report.network.links.size(); ++link) {
    const LinkRecord& record = fabric.Link(link);
    if (fabric.TierOf(record.from) == kGpuTier && record.bytes > 0 &&
        fabric.IsSlow(link, record.finalRateBps)) {
      m_slowLinksOfGpu[record.from].push_back(link);
    }
  }
}

void SuspectFinder::IndexSightings() {
  for (const PortHistory& port : m_report.network.congestion) {
    for (const CongestionSpan& span : port.spans) {
      for (const QueuedFlow& flow : span.sample) {
        Sightings& sightings = m_sightings[flow.destination];
        sightings.all.push_back({port.link, &span, &flow});
        sightings.longest = std::max(sightings.longest, span.end - span.begin);
      }
    }
  }
  for (Sightings& sightings : m_sightings) {
    std::ranges::stable_sort(sightings.all, {}, [](const Sighting& at) { return at.span->begin; });
  }
}

std::optional<Suspect> SuspectFinder::Find(const Victim& victim) const {
  const std::vector<Scene> scenes = ScenesOf(victim);
  for (const Scene& scene : scenes) {
    if (m_fabric.IsSlow(scene.link, scene.span->rateBps)) {
      return Suspect{CauseKind::SlowLink, scene.link, scene.span};
    }
  }
  if (const auto link = SlowGpuLinkOf(victim)) return Suspect{CauseKind::SlowLink, *link};
  for (const Scene& scene : scenes) {
    if (scene.span->lostFrames > 0)
      return Suspect{CauseKind::Loss, ReverseOf(scene.link), scene.span};
  }
  if (scenes.empty()) return std::nullopt;

  const Scene& worst = scenes.front();
  if (!IsHeldByPfc(*worst.span)) return JudgeQueue(worst, victim);
  const std::optional<std::uint32_t> root = RootOfPauses(worst.link, victim);
  const auto atRoot = std::ranges::find_if(scenes, [&](auto& scene) { return scene.link == root; });
  if (atRoot != scenes.end()) return JudgeQueue(*atRoot, victim);
  return Suspect{CauseKind::Pfc, worst.link, worst.span, root};
}

/// By link, and then in time.
std::vector<SuspectFinder::Sighting> SuspectFinder::SightingsOf(const Victim& victim) const {
  const bool isFlow = m_report.job.ranks == 0;
  std::vector<Sighting> found;
  for (const std::uint32_t receiver : victim.receivers) {
    const Sightings& sightings = m_sightings[receiver];
    auto at = std::ranges::lower_bound(sightings.all, victim.begin - sightings.longest, {},
                                       [](const Sighting& other) { return other.span->begin; });
    for (; at != sightings.all.end() && at->span->begin <= victim.end; ++at) {
      if (!Overlaps(*at->span, victim)) continue;
      // A crowd outgrows its sample, but whatever goes to a GPU is likely to be in its last queue.
      const bool isInCrowd = m_fabric.Link(at->link).to == receiver &&
                             at->span->sources > at->span->sample.size() && isFlow;
      const bool isOwn = std::ranges::binary_search(victim.senders, at->flow->source) ||
                         m_fabric.TierOf(at->flow->source) == kNvSwitchTier;
      if (isInCrowd || isOwn) found.push_back(*at);
    }
  }
  const auto place = [](const Sighting& at) { return std::pair(at.link, at.span); };
  std::ranges::sort(found, {}, place);
  const auto isSame = [&](const Sighting& a, const Sighting& b) { return place(a) == place(b); };
  found.erase(std::unique(found.begin(), found.end(), isSame), found.end());
  return found;
}

/// The worst first: by how long the link was congested, and with how many other flows.
std::vector<SuspectFinder::Scene> SuspectFinder::ScenesOf(const Victim& victim) const {
  const auto weightOf = [&](const CongestionSpan& span) {
    const std::uint32_t others = IsHeldByPfc(span) ? 1 : std::max(span.flows, 2U) - 1;
    return CongestionDuring(span, victim) * others;
  };
  const auto rankOf = [&](const CongestionSpan& span) {
    return std::pair(span.lostFrames, weightOf(span));
  };
  std::vector<Scene> scenes;
  for (const Sighting& at : SightingsOf(victim)) {
    if (scenes.empty() || scenes.back().link != at.link) scenes.push_back({at.link, at.span});
    Scene& scene = scenes.back();
    scene.weight += weightOf(*at.span);
    if (rankOf(*at.span) > rankOf(*scene.span)) scene.span = at.span;
  }
  std::ranges::stable_sort(scenes, std::greater(), &Scene::weight);
  return scenes;
}

std::optional<std::uint32_t> SuspectFinder::SlowGpuLinkOf(const Victim& victim) const {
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
  for (const std::uint32_t sender : victim.senders) {
    for (const std::uint32_t link : m_slowLinksOfGpu[sender]) {
      if (uses(link, victim.receivers)) return link;
    }
  }
  return std::nullopt;
}

/// Follows the pauses downstream, at each switch to the port that was congested longest.
std::optional<std::uint32_t> SuspectFinder::RootOfPauses(std::uint32_t link,
                                                         const Victim& victim) const {
  constexpr int kLongestChain = 16;
  for (int hops = 0; hops < kLongestChain; ++hops) {
    Scene worst;
    for (const std::uint32_t next : m_fabric.LinksFrom(m_fabric.Link(link).to)) {
      for (const CongestionSpan& span : m_fabric.SpansOf(next)) {
        const double weight =
            CongestionDuring(span, victim) * static_cast<double>(span.peakQueueBytes);
        if (weight > worst.weight) worst = {next, &span, weight};
      }
    }
    if (worst.span == nullptr) break;
    if (!IsHeldByPfc(*worst.span)) return worst.link;
    link = worst.link;
  }
  return std::nullopt;
}

Suspect SuspectFinder::JudgeQueue(const Scene& scene, const Victim& victim) const {
  const CongestionSpan& span = *scene.span;
  Suspect suspect{CauseKind::Oversubscription, scene.link, &span, {}, RivalIn(span, victim)};
  const FabricFacts::Siblings siblings = m_fabric.SiblingsOf(scene.link);
  const bool entersGpu = m_fabric.TierOf(m_fabric.Link(scene.link).to) == kGpuTier;
  // A GPU with several links could have taken each sender on another.
  const std::size_t sendersThatFit = entersGpu ? siblings.links.size() : 1;
  if (!suspect.rival.empty()) {
    suspect.kind = CauseKind::OtherTraffic;
  } else if (span.destinations == 1 && span.sources > sendersThatFit) {
    suspect.kind = CauseKind::Incast;
  } else if (span.flows > 1 && siblings.links.size() > 1 &&
             (entersGpu || !IsOversubscribed(siblings, victim))) {
    suspect.kind = CauseKind::Collision;
  }
  return suspect;
}

std::string SuspectFinder::RivalIn(const CongestionSpan& span, const Victim& victim) const {
  if (m_report.job.ranks == 0) return "";
  for (const QueuedFlow& flow : span.sample) {
    if (flow.isPlayed) return "the background traffic";
    const std::optional<std::size_t> job = m_jobOfNode[flow.destination];
    if (job && job != m_jobOfNode[victim.receivers.front()]) {
      return fmt::format("job {} ({})", *job, m_report.job.jobs[*job].name);
    }
  }
  return "";
}

/// Whether the GPUs that met on these links could not have fitted, however well they were spread.
bool SuspectFinder::IsOversubscribed(const FabricFacts::Siblings& siblings,
                                     const Victim& victim) const {
  if (siblings.rateBelowBps <= siblings.rateBps) return false;
  std::uint64_t gpus = 0;
  for (const std::uint32_t link : siblings.links) {
    std::uint32_t most = 0;
    for (const CongestionSpan& span : m_fabric.SpansOf(link)) {
      if (Overlaps(span, victim)) most = std::max(most, std::min(span.sources, span.destinations));
    }
    gpus += most;
  }
  return gpus * m_fabric.UsualNicRateBps() > siblings.rateBps;
}

}  // namespace railyard
